package dev.furrow.bench.load;

/**
 * What became of the messages, those of the warm-up included.
 *
 * @param checked sent messages, counted again for each group that read them
 * @param failed sends that the client reported as failed; these may arrive or not
 * @param lost other messages that never arrived
 * @param duplicated arrivals after a message's first
 * @param damaged arrivals whose body was never sent, or that the group should not have got
 */
public record Audit(long checked, long failed, long lost, long duplicated, long damaged) {
    public static final Audit NONE = new Audit(0, 0, 0, 0, 0);

    Audit plus(Audit other) {
        return new Audit(
                checked + other.checked,
                failed + other.failed,
                lost + other.lost,
                duplicated + other.duplicated,
                damaged + other.damaged);
    }
}
