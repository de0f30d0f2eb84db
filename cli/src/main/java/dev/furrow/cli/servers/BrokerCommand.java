package dev.furrow.cli.servers;

import dev.furrow.node.BrokerNode;
import dev.furrow.node.Node;
import dev.furrow.node.settings.Setting;
import dev.furrow.node.settings.Settings;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;

/** {@code furrow broker}. */
@Command(description = "Run one broker.")
public final class BrokerCommand extends NodeCommand {
    @Override
    List<Setting<?>> known() {
        return Setting.OF_BROKER;
    }

    @Override
    Node start(Settings settings) throws IOException {
        Node broker = BrokerNode.start(settings);
        BrokerNode.tuneProcess();
        return broker;
    }
}
