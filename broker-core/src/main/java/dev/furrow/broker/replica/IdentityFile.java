package dev.furrow.broker.replica;

import dev.furrow.api.Names;
import dev.furrow.broker.v1.Identity;
import dev.furrow.broker.v1.RaftMember;
import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;

/** Says whose log a folder holds, so that it is never opened as another broker's or in another kind of shard. */
public final class IdentityFile {
    private final Path file;
    private volatile Identity identity;

    private IdentityFile(Path file, Identity identity) {
        this.file = file;
        this.identity = identity;
    }

    /** Checks the stored identity against {@code wanted}, or stores that, with a new disk id, if the log is empty. */
    public static IdentityFile open(Path logFolder, boolean logIsEmpty, Identity wanted) throws IOException {
        Path file = logFolder.resolve("identity");
        if (!Files.exists(file)) {
            if (!logIsEmpty) {
                throw new DamageException(file, "it is missing");
            }
            Identity fresh =
                    wanted.toBuilder().setDiskId(new SecureRandom().nextLong()).build();
            SealedFile.write(file, fresh.toByteArray());
        }
        Identity stored = Identity.parseFrom(SealedFile.read(file));
        if (!describe(stored).equals(describe(wanted))) {
            throw new IOException("%s belongs to %s, and the settings describe %s: correct them, or use another folder"
                    .formatted(logFolder, describe(stored), describe(wanted)));
        }
        return new IdentityFile(file, stored);
    }

    public Identity get() {
        return identity;
    }

    public void setFounders(List<RaftMember> founders) throws IOException {
        Identity founded = identity.toBuilder().addAllFounders(founders).build();
        SealedFile.write(file, founded.toByteArray());
        identity = founded;
    }

    private static String describe(Identity identity) {
        String address = identity.getRaftAddress();
        return identity.getName() + " of " + Names.shard(identity.getShard())
                + (address.isEmpty() ? " (alone in its shard)" : " (replicated, with Raft at " + address + ")");
    }
}
