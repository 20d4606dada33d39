import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent, type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import type { Connection } from './connection.ts';
import type { Credentials } from './credentials.ts';
import { bareHost } from './proxy.ts';

export type SocketOptions = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized' | 'servername'> & {
  agent: HttpAgent;
};

/** A pool of connections that present one client certificate, or none. */
export async function openPool(
  connection: Connection,
  certificate: Credentials['certificate'],
): Promise<SocketOptions> {
  const { server, proxy, ca, insecure, serverName } = connection;
  const host = bareHost(server);
  const servername = serverName ?? (isIP(host) ? undefined : host);
  const tls = { ca, ...certificate, rejectUnauthorized: !insecure, servername };
  if (proxy) {
    // client-node takes longer to load than a whole command takes without it, so only proxied connections pay.
    const { proxyAgent } = await import('./proxy-agent.ts');
    return { ...tls, agent: await proxyAgent(connection, proxy, certificate) };
  }
  const Agent = server.protocol === 'https:' ? HttpsAgent : HttpAgent;
  return { ...tls, agent: new Agent({ keepAlive: true }) };
}
