// Forward proxies that take any host name to mean this machine, and record what they were asked for.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { listen } from './servers.ts';

function join(client, port, greeting) {
  const upstream = connect(port, '127.0.0.1', () => {
    client.write(greeting);
    client.pipe(upstream).pipe(client);
  });
  upstream.on('error', () => client.destroy());
  client.on('close', () => upstream.destroy());
}

export function startConnectProxy(record) {
  return listen(
    createHttpServer().on('connect', ({ url, headers }, client) => {
      record(`connect ${url} ${headers['proxy-authorization'] ?? ''}`);
      join(client, Number(url.split(':').at(-1)), 'HTTP/1.1 200 OK\r\n\r\n');
    }),
  );
}

export function startSocksProxy(record) {
  return listen(
    createServer(async (client) => {
      await once(client, 'data');
      client.write(Buffer.from([5, 0]));
      const [request] = await once(client, 'data');
      record(`socks ${request.subarray(5, -2)}`);
      join(client, request.readUInt16BE(request.length - 2), Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    }),
  );
}
