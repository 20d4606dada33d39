import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A TCP proxy on loopback that holds everything back for half of `roundTripMs`, each way. Connecting to it is instant,
 * so a new connection costs the round trip of TLS and not that of TCP.
 */
export async function startSlowLink(server, roundTripMs) {
  const { hostname: host, port } = new URL(server);
  const sockets = new Set();
  const link = { connections: 0 };
  function forward(from, to) {
    const later = (task) => setTimeout(task, roundTripMs / 2);
    sockets.add(from);
    from.on('data', (bytes) => later(() => to.write(bytes)));
    from.on('error', () => {}).on('close', () => (sockets.delete(from), later(() => to.destroySoon())));
  }
  const listener = createServer({ noDelay: true }, (near) => {
    const far = connect({ host, port, noDelay: true });
    link.connections++;
    forward(near, far);
    forward(far, near);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(link, {
    url: `https://127.0.0.1:${listener.address().port}`,
    dropConnections: () => sockets.forEach((socket) => socket.destroy()),
    close: () => (link.dropConnections(), once(listener.close(), 'close')),
  });
}
