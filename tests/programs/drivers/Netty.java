import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.codec.compression.ZlibCodecFactory;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.string.StringDecoder;
import io.netty.handler.codec.string.StringEncoder;
import io.netty.util.internal.PlatformDependent;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** Echoes compressed lines over loopback, through Netty's pooled direct buffers. */
public class Netty {
    static ChannelInitializer<Channel> lines(BiConsumer<Channel, String> receive) {
        return new ChannelInitializer<>() {
            @Override protected void initChannel(Channel channel) {
                channel.pipeline().addLast(ZlibCodecFactory.newZlibEncoder(ZlibWrapper.GZIP),
                        ZlibCodecFactory.newZlibDecoder(ZlibWrapper.GZIP),
                        new LineBasedFrameDecoder(1000), new StringDecoder(), new StringEncoder(),
                        new SimpleChannelInboundHandler<String>() {
                            @Override protected void channelRead0(ChannelHandlerContext context, String line) {
                                receive.accept(channel, line);
                            }
                        });
            }
        };
    }

    public static void main(String[] args) throws Exception {
        EventLoopGroup loops = new NioEventLoopGroup(3);
        var answers = new LinkedBlockingQueue<String>();
        Channel server = new ServerBootstrap().group(loops).channel(NioServerSocketChannel.class)
                .childHandler(lines((peer, line) -> peer.writeAndFlush(line.toUpperCase() + "\n")))
                .bind("127.0.0.1", 0).sync().channel();
        Channel client = new Bootstrap().group(loops).channel(NioSocketChannel.class)
                .handler(lines((peer, line) -> answers.add(line))).connect(server.localAddress()).sync().channel();
        int count = 5000, hash = 0;
        for (int i = 0; i < count; i++) client.writeAndFlush("line " + i + "\n");
        for (int i = 0; i < count; i++) hash = 31 * hash + answers.take().hashCode();
        System.out.println(hash + ", Unsafe " + PlatformDependent.hasUnsafe());
        loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
    }
}
