package dev.furrow.node.settings;

/** A setting that cannot be used. The message is one line that says where it was given and what to write. */
public final class SettingException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public SettingException(String message) {
        super(message);
    }
}
