package dev.furrow.rpc;

import com.google.common.net.HostAndPort;
import dev.furrow.api.ApiException;
import dev.furrow.api.Names;
import java.util.Arrays;
import java.util.List;

/** A host and a port. The host stays a name, so that it is resolved again on each connection. */
public record Address(String host, int port) {
    /** Parses {@code host:port}, with an IPv6 host in brackets. */
    public static Address parse(String text) {
        try {
            HostAndPort parsed = HostAndPort.fromString(text.strip()).requireBracketsForIPv6();
            if (parsed.hasPort() && parsed.getHost().matches("[\\w.:%-]+")) {
                return new Address(parsed.getHost(), parsed.getPort());
            }
        } catch (IllegalArgumentException e) {
            throw malformed(text);
        }
        throw malformed(text);
    }

    /** Parses addresses that are separated by commas. */
    public static List<Address> parseList(String text) {
        return Arrays.stream(text.split(",", -1)).map(Address::parse).toList();
    }

    private static ApiException malformed(String text) {
        return ApiException.invalid("bad address " + Names.quote(text) + ": write it as host:port");
    }

    @Override
    public String toString() {
        return HostAndPort.fromParts(host, port).toString();
    }
}
