# The keys beside this file were made for it, and protect nothing.
import os
import socket
import ssl
import tempfile
import threading
from pathlib import Path

HERE = Path(__file__).parent


def serve(listener, identity):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(HERE / identity)
    context.set_alpn_protocols(["h2", "http/1.1"])
    with listener.accept()[0] as plain:
        try:
            with context.wrap_socket(plain, server_side=True) as stream:
                stream.sendall(stream.recv(100).upper() * 100_000)
                stream.unwrap().close()
        except OSError:
            pass


def attempt(label, context, host="localhost", identity="server.pem"):
    context.set_alpn_protocols(["http/1.1"])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve, args=(listener, identity))
        server.start()
        try:
            with context.wrap_socket(socket.create_connection(listener.getsockname()), server_hostname=host) as stream:
                stream.sendall(b"ping")
                with stream.makefile("rb") as file:
                    is_whole = file.read() == b"PING" * 100_000
                names = stream.getpeercert().get("subjectAltName")
                print(label, is_whole, stream.version(), stream.selected_alpn_protocol(), names)
        except ssl.SSLCertVerificationError as error:
            print(label, error.reason, "mismatch" in error.verify_message)
        server.join()


trusting = ssl.create_default_context(cafile=HERE / "authority.pem")
attempt("trusted:", trusting)
attempt("by address:", trusting, "127.0.0.1")
attempt("wrong host:", trusting, "other.invalid")
attempt("wrong address:", trusting, "127.0.0.2")
attempt("unknown authority:", ssl.create_default_context())
attempt("self-signed:", trusting, identity="self_signed.pem")
pinned = ssl.create_default_context(cafile=HERE / "self_signed.pem")
attempt("pinned:", pinned, identity="self_signed.pem")
attempt("pinned, wrong host:", pinned, "other.invalid", "self_signed.pem")
attempt("unverified:", ssl._create_unverified_context())

os.environ["SSL_CERT_FILE"] = str(HERE / "authority.pem")
older = ssl.create_default_context()
older.maximum_version = ssl.TLSVersion.TLSv1_2
attempt("SSL_CERT_FILE:", older)

with tempfile.NamedTemporaryFile("w", encoding="utf-8-sig", newline="\r\n") as saved_on_windows:
    print((HERE / "authority.pem").read_text(), file=saved_on_windows, flush=True)
    os.environ["SSL_CERT_FILE"] = saved_on_windows.name
    attempt("with a byte order mark:", ssl.create_default_context())
