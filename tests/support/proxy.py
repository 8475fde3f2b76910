"""A proxy on loopback that speaks HTTP and SOCKS5. Whatever host is asked for, it connects to that port on loopback."""

import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class Proxy(socketserver.ThreadingTCPServer):
    """`asked` holds the hosts that clients wanted. With `wants_password`, it lets no HTTP client through."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.asked = []
        self.wants_password = False
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        if self.request.recv(1, socket.MSG_PEEK) == b"\x05":
            self._socks()
        else:
            self._http()

    def _socks(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        is_name = self.rfile.read(4)[3] == 3
        host = self.rfile.read(self.rfile.read(1)[0]).decode() if is_name else socket.inet_ntoa(self.rfile.read(4))
        port = int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        self._relay(host, port)

    def _http(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = b"".join(iter(self.rfile.readline, b"\r\n"))
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if self.server.wants_password:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n")
        elif method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            self._relay(url.hostname, url.port)
        else:
            self._relay(url.hostname, url.port, f"{method} {url.path} {version}\r\n".encode() + headers + b"\r\n")

    def _relay(self, host, port, first=b""):
        self.server.asked.append(host)
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            upstream.sendall(first)
            other_end = {self.request: upstream, upstream: self.request}
            while True:
                for source in select.select(other_end, [], [])[0]:
                    if not (data := source.recv(65_536)):
                        return
                    other_end[source].sendall(data)
