package io.github.firn.firn;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.UnresolvedAddressException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import javax.net.ssl.SSLContext;

/** Sends requests with the JDK's client. It follows no redirect, and uses no proxy. */
final class Http implements Transport {
    private static final int MAX_REPLY_BYTES = 1 << 20;

    private final String token;
    private volatile HttpClient client;

    Http(String token, SSLContext tls) {
        HttpClient.Builder builder = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY);
        this.client = (tls == null ? builder : builder.sslContext(tls)).build();
        this.token = token;
    }

    static String encode(String value) {
        return URLEncoder.encode(value, StandardCharsets.UTF_8);
    }

    // This blocks because sendAsync completes on the common pool, which callers in a parallel stream can fill.
    @Override
    public Response send(String method, String url, Duration limit) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .timeout(limit);
        if (!token.isEmpty()) {
            request.header("Authorization", "Bearer " + token);
        }
        HttpClient open = client;
        if (open == null) {
            throw new IOException("the client is closed");
        }
        try {
            HttpResponse<String> response = open.send(request.build(), head -> new LimitedBody());
            return new Response(response.statusCode(), response.headers().firstValue("Firn-Space").orElse(""),
                response.body());
        } catch (ConnectException e) {
            throw new IOException(whyNotConnected(e), e);
        }
    }

    /** The JDK's exception has no message. */
    private static String whyNotConnected(Throwable error) {
        if (error instanceof UnresolvedAddressException) {
            return "the host name is not known";
        }
        return error.getCause() == null ? "cannot connect" : whyNotConnected(error.getCause());
    }

    @Override
    public String withoutSecrets(String text) {
        return token.isEmpty() ? text : text.replace(token, "***");
    }

    /** Java 17 cannot close its client, but ends its thread and connections once it has been collected. */
    @Override
    public void close() {
        client = null;
    }

    private static final class LimitedBody implements HttpResponse.BodySubscriber<String> {
        private final CompletableFuture<String> body = new CompletableFuture<>();
        private final ByteArrayOutputStream received = new ByteArrayOutputStream();
        private Flow.Subscription subscription;

        @Override
        public CompletionStage<String> getBody() {
            return body;
        }

        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription = given;
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(List<ByteBuffer> buffers) {
            for (ByteBuffer buffer : buffers) {
                if (received.size() + buffer.remaining() > MAX_REPLY_BYTES) {
                    onError(new IOException("the reply is over 1 MiB"));
                    subscription.cancel();
                    return;
                }
                byte[] bytes = new byte[buffer.remaining()];
                buffer.get(bytes);
                received.writeBytes(bytes);
            }
        }

        @Override
        public void onError(Throwable error) {
            body.completeExceptionally(error);
        }

        @Override
        public void onComplete() {
            body.complete(received.toString(StandardCharsets.UTF_8));
        }
    }
}
