package examples;

import dev.furrow.client.Admin;
import dev.furrow.client.Found;
import dev.furrow.client.From;
import dev.furrow.client.Furrow;
import dev.furrow.client.Message;
import dev.furrow.client.SendReceipt;
import java.util.List;

/** Finds where a message stands in a group, before and after the group is moved back. */
public final class FindAndSeek {
    private FindAndSeek() {}

    public static List<Found.State> run(Furrow furrow) {
        Admin admin = furrow.admin();
        admin.createTopic("parcels");
        admin.createGroup("tracking");
        SendReceipt sent = furrow.producer()
                .send(Message.to("parcels").key("parcel-9").body("shipped"))
                .join();

        admin.seek("tracking", "parcels", From.latest());
        Found.Match skipped = admin.findByKey("parcels", "parcel-9").matches().get(0);

        admin.seek("tracking", From.earliest());
        Found.Match replayed = admin.findById("parcels", sent.id()).matches().get(0);

        return List.of(skipped.groups().get(0).state(), replayed.groups().get(0).state());
    }
}
