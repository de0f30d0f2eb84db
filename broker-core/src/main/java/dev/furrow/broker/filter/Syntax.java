package dev.furrow.broker.filter;

import dev.furrow.api.ApiException;
import dev.furrow.api.Limits;
import dev.furrow.api.Names;
import dev.furrow.v1.ErrorCode;
import java.util.List;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.DefaultErrorStrategy;
import org.antlr.v4.runtime.Parser;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.IntervalSet;

/** The generated parser, made to bound its depth and to refuse the first mistake in one line. */
final class Syntax extends SqlParser {
    private int depth;

    private Syntax(String sql) {
        super(new CommonTokenStream(new SqlLexer(CharStreams.fromString(sql))));
        setErrorHandler(new FirstMistake());
    }

    static DisjunctionContext parse(String sql) {
        return new Syntax(sql).filter().disjunction();
    }

    static ApiException expected(String what, Token at) {
        String found = at.getType() == Token.EOF ? "the end" : Names.quote(at.getText());
        return mistake(at, "expected " + what + ", found " + found);
    }

    static ApiException mistake(Token at, String reason) {
        return refusal(ErrorCode.INVALID_REQUEST, at, reason);
    }

    static ApiException tooLarge(Token at, String reason) {
        return refusal(ErrorCode.TOO_LARGE, at, reason);
    }

    private static ApiException refusal(ErrorCode code, Token at, String reason) {
        return new ApiException(
                code,
                "bad filter at line " + at.getLine() + ", column " + (at.getCharPositionInLine() + 1) + ": " + reason);
    }

    @Override
    public void enterRule(ParserRuleContext context, int state, int rule) {
        if (nests(rule) && ++depth > Limits.FILTER_DEPTH) {
            throw tooLarge(getCurrentToken(), "it nests deeper than the limit of " + Limits.FILTER_DEPTH + " levels");
        }
        super.enterRule(context, state, rule);
    }

    @Override
    public void exitRule() {
        if (nests(getContext().getRuleIndex())) {
            depth--;
        }
        super.exitRule();
    }

    private static boolean nests(int rule) {
        return rule == RULE_group || rule == RULE_inverted || rule == RULE_signed;
    }

    private static final class FirstMistake extends DefaultErrorStrategy {
        /** Runs before each choice, while all that could have come next is still known. */
        @Override
        public void sync(Parser parser) {
            if (!parser.isExpectedToken(parser.getCurrentToken().getType())) {
                throw unexpected(parser);
            }
        }

        @Override
        public Token recoverInline(Parser parser) {
            throw unexpected(parser);
        }

        @Override
        public void reportError(Parser parser, RecognitionException cause) {
            throw unexpected(parser);
        }

        private static ApiException unexpected(Parser parser) {
            Token at = parser.getCurrentToken();
            return switch (at.getType()) {
                case UNCLOSED -> mistake(at, "expected a closing quote for the one here");
                case BANG_EQ -> expected("<> for \"not equal\"", at);
                default -> expected(describe(parser.getExpectedTokens()), at);
            };
        }

        private static String describe(IntervalSet tokens) {
            if (tokens.contains(NAME)) {
                return "a name or a value";
            }
            if (tokens.contains(OR)) {
                return (tokens.contains(LT) ? "an operator, " : "") + "AND, OR or "
                        + (tokens.contains(CLOSE) ? "')'" : "the end");
            }
            List<String> names =
                    tokens.toList().stream().map(FirstMistake::name).toList();
            int last = names.size() - 1;
            return (last == 0 ? "" : String.join(", ", names.subList(0, last)) + " or ") + names.get(last);
        }

        private static String name(int token) {
            return switch (token) {
                case STRING -> "text in single quotes";
                case OPEN, COMMA, CLOSE -> VOCABULARY.getLiteralName(token);
                default -> VOCABULARY.getSymbolicName(token);
            };
        }
    }
}
