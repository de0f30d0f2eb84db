package dev.furrow.broker.service;

import com.google.protobuf.Message;
import dev.furrow.api.ApiException;
import dev.furrow.broker.read.Outlet;
import dev.furrow.v1.ErrorCode;
import dev.furrow.v1.Slice;
import java.util.List;
import java.util.function.Function;

/** The outlet of a pull or a read: the first slices are the response, and without any it is empty. */
record SingleAnswer<R extends Message>(OpenCall<R> call, Budget unsent, Function<List<Slice>, R> response)
        implements Outlet {
    @Override
    public boolean isReady() {
        return !call.isEnded();
    }

    @Override
    public void send(List<Slice> slices) {
        R answer = response.apply(slices);
        int bytes = answer.getSerializedSize();
        if (unsent.tryTake(bytes)) {
            call.answer(answer, null);
            call.whenSent(() -> unsent.give(bytes));
        } else {
            call.withdraw(new ApiException(ErrorCode.OVERLOADED, "too many responses wait for their clients to read"));
        }
    }

    @Override
    public void finish() {
        call.answer(response.apply(List.of()), null);
    }

    @Override
    public void fail(ApiException error) {
        call.fail(error);
    }
}
