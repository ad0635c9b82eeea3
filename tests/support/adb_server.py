"""Stands in for the adb server and one device, so that the real adb client can be run against it.

It speaks the client's protocol on a free loopback port, which it prints. The device's shell is a local one, with
/data/local/tmp in the given folder.
"""

import socket
import struct
import subprocess
import sys
import threading

STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)


def run_shell(client: socket.socket, command: str) -> None:
    pipe = subprocess.PIPE
    shell = subprocess.Popen(["sh", "-c", command.replace("/data/local/tmp/", sys.argv[1])], stdin=pipe, stdout=pipe,
                             stderr=pipe, bufsize=0)

    def pass_out(kind: int, stream) -> None:
        while data := stream.read(32768):
            client.sendall(struct.pack("<BI", kind, len(data)) + data)
        if kind == STDOUT:
            client.sendall(struct.pack("<BIB", EXIT, 1, shell.wait() & 255))

    for kind, stream in ((STDOUT, shell.stdout), (STDERR, shell.stderr)):
        threading.Thread(target=pass_out, args=(kind, stream), daemon=True).start()
    while len(header := client.recv(5, socket.MSG_WAITALL)) == 5:
        kind, size = struct.unpack("<BI", header)
        data = client.recv(size, socket.MSG_WAITALL) if size else b""
        if kind == STDIN:
            shell.stdin.write(data)
        elif kind == CLOSE_STDIN:
            break
    shell.stdin.close()


def serve(client: socket.socket) -> None:
    def answer(status: bytes, text: str) -> None:
        client.sendall(status + b"%04x" % len(text) + text.encode())

    with client:
        while size := client.recv(4, socket.MSG_WAITALL):
            request = client.recv(int(size, 16), socket.MSG_WAITALL).decode()
            if request == "host:version":
                return answer(b"OKAY", "%04x" % 41)
            if request.startswith("shell,v2") and ",raw:" in request:
                client.sendall(b"OKAY")
                return run_shell(client, request.split(":", 1)[1])
            if "R58" not in request:
                return answer(b"FAIL", "device not found")
            if request.endswith(":features"):
                return answer(b"OKAY", "shell_v2")
            client.sendall(b"OKAY" + (struct.pack("<Q", 1) if request.startswith("host:tport:") else b""))


with socket.create_server(("127.0.0.1", 0)) as server:
    print(f"port {server.getsockname()[1]} is ready", flush=True)
    while True:
        threading.Thread(target=serve, args=(server.accept()[0],), daemon=True).start()
