// The SQL of filters. One token decides every choice, so parsing is linear and stops at the first wrong token.
grammar Sql;

options { caseInsensitive = true; }

filter      : disjunction EOF ;
disjunction : conjunction (OR conjunction)* ;
conjunction : negation (AND negation)* ;
negation    : inverted | equality ;
equality    : left=comparison (op=(EQ | NE) right=comparison | IS NOT? NULL)? ;
comparison  : left=operand (op=(LT | LE | GT | GE) right=operand | NOT? (between | in | like | substring))? ;
between     : BETWEEN low=operand AND high=operand ;
in          : IN OPEN STRING (COMMA STRING)* CLOSE ;
like        : LIKE pattern=STRING (ESCAPE escape=STRING)? ;
substring   : op=(CONTAINS | STARTSWITH | ENDSWITH) part=STRING ;
operand     : signed | group | NAME | QUOTED_NAME | STRING | NUMBER | TRUE | FALSE | NULL ;

// All recursion passes through these three, where Syntax counts the depth.
inverted    : NOT negation ;
signed      : (PLUS | MINUS) operand ;
group       : OPEN disjunction CLOSE ;

OR         : 'OR' ;
AND        : 'AND' ;
NOT        : 'NOT' ;
IS         : 'IS' ;
NULL       : 'NULL' ;
TRUE       : 'TRUE' ;
FALSE      : 'FALSE' ;
BETWEEN    : 'BETWEEN' ;
IN         : 'IN' ;
LIKE       : 'LIKE' ;
ESCAPE     : 'ESCAPE' ;
CONTAINS   : 'CONTAINS' ;
STARTSWITH : 'STARTSWITH' ;
ENDSWITH   : 'ENDSWITH' ;
EQ         : '=' ;
NE         : '<>' ;
LT         : '<' ;
LE         : '<=' ;
GT         : '>' ;
GE         : '>=' ;
PLUS       : '+' ;
MINUS      : '-' ;
OPEN       : '(' ;
COMMA      : ',' ;
CLOSE      : ')' ;

NAME        : [A-Z_$] [A-Z0-9_$]* ;
QUOTED_NAME : '"' (~'"' | '""')* '"' ;
STRING      : '\'' (~'\'' | '\'\'')* '\'' ;
NUMBER      : [0-9]+ 'L' | ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ('E' [+\-]? [0-9]+)? ;
SPACE       : [ \t\r\n\f\uFEFF]+ -> skip ;

// No rule takes these. With them the lexer never fails, and the parser reports every mistake.
UNCLOSED    : '"' (~'"' | '""')* | '\'' (~'\'' | '\'\'')* ;
BANG_EQ     : '!=' ;
OTHER       : . ;
