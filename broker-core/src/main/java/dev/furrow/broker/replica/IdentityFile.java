package dev.furrow.broker.replica;

import dev.furrow.api.Names;
import dev.furrow.broker.v1.Identity;
import dev.furrow.store.DamageException;
import dev.furrow.store.SealedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;

/** Says whose log a folder holds, so that it is never opened as another broker's. */
public final class IdentityFile {
    private static final String FILE = "identity";

    private final Path file;
    private volatile Identity identity;

    private IdentityFile(Path logFolder, Identity identity) {
        file = logFolder.resolve(FILE);
        this.identity = identity;
    }

    /** Checks the stored identity against {@code wanted}, or stores that, with a new disk id, if the log is empty. */
    public static IdentityFile open(Path logFolder, boolean logIsEmpty, Identity wanted) throws IOException {
        return logIsEmpty && !Files.exists(logFolder.resolve(FILE))
                ? create(logFolder, wanted)
                : new IdentityFile(logFolder, read(logFolder, wanted));
    }

    /** Stores {@code wanted} with a new disk id, in place of whatever was there. */
    public static IdentityFile create(Path logFolder, Identity wanted) throws IOException {
        IdentityFile created = new IdentityFile(logFolder, wanted);
        created.renew();
        return created;
    }

    /** The stored identity, which must have the name and the shard of {@code wanted}. */
    public static Identity read(Path logFolder, Identity wanted) throws IOException {
        Path file = logFolder.resolve(FILE);
        if (!Files.exists(file)) {
            throw new DamageException(file, "it is missing");
        }
        Identity stored = Identity.parseFrom(SealedFile.read(file));
        if (!describe(stored).equals(describe(wanted))) {
            throw new IOException("%s belongs to %s, and the settings describe %s: correct them, or use another folder"
                    .formatted(logFolder, describe(stored), describe(wanted)));
        }
        return stored;
    }

    /** Makes it the identity of a new broker of the same name, which is alone in its shard. */
    public static void forgetFounders(Path logFolder) throws IOException {
        Identity stored = Identity.parseFrom(SealedFile.read(logFolder.resolve(FILE)));
        create(logFolder, stored.toBuilder().clearFounders().build());
    }

    public Identity get() {
        return identity;
    }

    public void setFounders(List<String> founders) throws IOException {
        store(identity.toBuilder().addAllFounders(founders).build());
    }

    /** Takes a new disk id, so that the promises of the old one no longer count. */
    public void renew() throws IOException {
        store(identity.toBuilder().setDiskId(new SecureRandom().nextLong()).build());
    }

    private void store(Identity next) throws IOException {
        SealedFile.write(file, next.toByteArray());
        identity = next;
    }

    private static String describe(Identity identity) {
        return identity.getName() + " of " + Names.shard(identity.getShard());
    }
}
