package dev.furrow.cli.shell;

import dev.furrow.api.ApiException;
import dev.furrow.client.FurrowException;
import dev.furrow.node.settings.SettingException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Ends a command with status 1. The message is one line that names the cause and what to try. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public CommandException(String message) {
        super(message, null, false, false);
    }

    /** What to tell a user of any failure. */
    public static String describe(Throwable error) {
        boolean wrapper = error instanceof CompletionException
                || error instanceof ExecutionException
                || error instanceof UncheckedIOException;
        if (wrapper && error.getCause() != null) {
            return describe(error.getCause());
        }
        if (error instanceof NoSuchFileException missing) {
            return missing.getFile() + " does not exist: check the path";
        }
        if (error instanceof AccessDeniedException denied) {
            return "no permission for " + denied.getFile() + ": check its owner and mode";
        }
        if (error instanceof FileAlreadyExistsException file) {
            return file.getFile() + " is in the way: move it, or choose another path";
        }
        boolean expected = error instanceof CommandException
                || error instanceof FurrowException
                || error instanceof ApiException
                || error instanceof SettingException
                || error instanceof IOException;
        return expected && error.getMessage() != null ? error.getMessage() : "unexpected " + error;
    }
}
