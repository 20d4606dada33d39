import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent, type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import type { Connection } from './connection.ts';
import type { Credentials } from './credentials.ts';
import { Multiplexer } from './http2.ts';
import { bareHost } from './proxy.ts';

type TlsOptions = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized' | 'servername'>;

/** The connections that present one client certificate, or none. */
export interface Pool {
  /** For HTTP/1.1. */
  options: TlsOptions & { agent: HttpAgent };
  multiplexer?: Multiplexer;
}

export async function openPool(connection: Connection, certificate: Credentials['certificate']): Promise<Pool> {
  const { server, proxy, ca, insecure, serverName, mayUseHttp2 } = connection;
  const host = bareHost(server);
  const servername = serverName ?? (isIP(host) ? undefined : host);
  const tls = { ca, ...certificate, rejectUnauthorized: !insecure, servername };
  if (proxy) {
    // client-node takes longer to load than a whole command takes without it, so only proxied connections pay.
    const { proxyAgent } = await import('./proxy-agent.ts');
    return { options: { ...tls, agent: await proxyAgent(connection, proxy, certificate) } };
  }
  const isSecure = server.protocol === 'https:';
  return {
    options: { ...tls, agent: new (isSecure ? HttpsAgent : HttpAgent)({ keepAlive: true }) },
    multiplexer: isSecure && mayUseHttp2 ? new Multiplexer(connection, tls) : undefined,
  };
}
