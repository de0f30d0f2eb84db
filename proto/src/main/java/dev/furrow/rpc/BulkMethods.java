package dev.furrow.rpc;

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
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import java.util.List;

/** The methods that carry batches, with marshallers that copy them less than the generated ones do. */
public final class BulkMethods {
    public static final MethodDescriptor<ProduceRequest, ProduceResponse> PRODUCE = bulk(BrokerGrpc.getProduceMethod());
    public static final MethodDescriptor<ConsumeRequest, ConsumeResponse> CONSUME = bulk(BrokerGrpc.getConsumeMethod());
    public static final MethodDescriptor<PullRequest, PullResponse> PULL = bulk(BrokerGrpc.getPullMethod());
    public static final MethodDescriptor<ReadRequest, ReadResponse> READ = bulk(BrokerGrpc.getReadMethod());

    private BulkMethods() {}

    /** The {@code Broker} service, with those marshallers. */
    public static ServerServiceDefinition substitute(ServerServiceDefinition generated) {
        List<ServerMethodDefinition<?, ?>> methods = generated.getMethods().stream()
                .<ServerMethodDefinition<?, ?>>map(BulkMethods::bulk)
                .toList();
        ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(BrokerGrpc.SERVICE_NAME)
                .setSchemaDescriptor(generated.getServiceDescriptor().getSchemaDescriptor());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(service::addMethod);
        return service.build();
    }

    private static <Q, R> ServerMethodDefinition<Q, R> bulk(ServerMethodDefinition<Q, R> method) {
        return ServerMethodDefinition.create(bulk(method.getMethodDescriptor()), method.getServerCallHandler());
    }

    public static <Q, R> MethodDescriptor<Q, R> bulk(MethodDescriptor<Q, R> method) {
        return method.toBuilder(
                        new AliasingMarshaller<>(method.getRequestMarshaller()),
                        new AliasingMarshaller<>(method.getResponseMarshaller()))
                .build();
    }
}
