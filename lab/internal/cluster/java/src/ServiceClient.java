package lab;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;

/** A client of a service that the lab runs on loopback. A request is one byte, and so is a reply. */
final class ServiceClient implements Closeable {
    private final Socket socket;

    ServiceClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
    }

    /** Asks for no reply, as a buffering client in effect does while its server keeps up. */
    void send() throws IOException {
        socket.getOutputStream().write(0);
    }

    void call() throws IOException {
        socket.getOutputStream().write(1);
        if (socket.getInputStream().read() < 0) {
            throw new EOFException("The service closed the connection");
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
