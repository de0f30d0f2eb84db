package dev.furrow.broker.service;

import dev.furrow.api.ApiException;
import dev.furrow.broker.consume.Outlet;
import dev.furrow.v1.Slice;
import java.util.List;
import java.util.function.Function;

/** The outlet of a pull or a read: the first slices are the response, and without any it is empty. */
record SingleAnswer<R>(OpenCall<R> call, Function<List<Slice>, R> response) implements Outlet {
    @Override
    public boolean isReady() {
        return !call.isEnded();
    }

    @Override
    public void send(List<Slice> slices) {
        call.answer(response.apply(slices), null);
    }

    @Override
    public void finish() {
        send(List.of());
    }

    @Override
    public void fail(ApiException error) {
        call.fail(error);
    }
}
