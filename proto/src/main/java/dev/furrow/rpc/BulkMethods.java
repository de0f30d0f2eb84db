package dev.furrow.rpc;

import com.google.protobuf.Message;
import dev.furrow.v1.BrokerGrpc;
import dev.furrow.v1.ConsumeRequest;
import dev.furrow.v1.ConsumeResponse;
import dev.furrow.v1.ProduceRequest;
import dev.furrow.v1.ProduceResponse;
import dev.furrow.v1.PullRequest;
import dev.furrow.v1.PullResponse;
import dev.furrow.v1.ReadRequest;
import dev.furrow.v1.ReadResponse;
import io.grpc.MethodDescriptor;

/** The methods that carry batches, with marshallers that copy them less than the generated ones do. */
public final class BulkMethods {
    public static final MethodDescriptor<ProduceRequest, ProduceResponse> PRODUCE = bulk(BrokerGrpc.getProduceMethod());
    public static final MethodDescriptor<ConsumeRequest, ConsumeResponse> CONSUME = bulk(BrokerGrpc.getConsumeMethod());
    public static final MethodDescriptor<PullRequest, PullResponse> PULL = bulk(BrokerGrpc.getPullMethod());
    public static final MethodDescriptor<ReadRequest, ReadResponse> READ = bulk(BrokerGrpc.getReadMethod());

    private BulkMethods() {}

    private static <Q extends Message, R extends Message> MethodDescriptor<Q, R> bulk(MethodDescriptor<Q, R> method) {
        return method.toBuilder(
                        new AliasingMarshaller<>(method.getRequestMarshaller()),
                        new AliasingMarshaller<>(method.getResponseMarshaller()))
                .build();
    }
}
