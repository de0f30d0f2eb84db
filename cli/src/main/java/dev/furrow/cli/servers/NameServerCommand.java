package dev.furrow.cli.servers;

import dev.furrow.node.NameServerNode;
import dev.furrow.node.Node;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;

/** {@code furrow nameserver}. */
@Command(description = "Run one name server.")
public final class NameServerCommand extends NodeCommand {
    @Override
    List<Setting<?>> known() {
        return Setting.OF_NAME_SERVER;
    }

    @Override
    Node start(Settings settings) throws IOException {
        return NameServerNode.start(settings);
    }
}
