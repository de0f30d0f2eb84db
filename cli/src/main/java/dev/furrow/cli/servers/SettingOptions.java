package dev.furrow.cli.servers;

import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives a command a flag for each of some settings, and reads them back. */
record SettingOptions(CommandSpec command, List<Setting<?>> known) {
    static SettingOptions addTo(CommandSpec command, List<Setting<?>> known) {
        for (Setting<?> setting : known) {
            OptionSpec.Builder option = OptionSpec.builder(setting.flag()).description(setting.help());
            command.addOption(
                    setting.label().isEmpty()
                            ? option.type(Boolean.class).arity("0").build()
                            : option.type(String.class)
                                    .paramLabel(setting.label())
                                    .build());
        }
        return new SettingOptions(command, known);
    }

    /** The {@code FURROW_*} variables, overridden by the flags. */
    Settings given() {
        Settings flags = Settings.NONE;
        for (Setting<?> setting : known) {
            Object value = command.findOption(setting.flag()).getValue();
            if (value != null) {
                flags = flags.with(setting, value);
            }
        }
        return Settings.fromEnvironment(known, System.getenv()).overriddenBy(flags);
    }
}
