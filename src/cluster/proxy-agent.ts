import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Connection } from './connection.ts';
import type { Credentials } from './credentials.ts';

/** client-node's HTTP, HTTPS and SOCKS tunnels, for the one entry that we resolved. */
export async function proxyAgent(
  { server, ca, insecure, serverName }: Connection,
  proxy: URL,
  certificate: Credentials['certificate'],
): Promise<Agent> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'cluster',
      server: server.href,
      // Go leaves name resolution to a SOCKS proxy.
      proxyUrl: proxy.href.replace(/^socks5:/, 'socks5h:'),
      caData: ca?.toString('base64'),
      skipTLSVerify: insecure,
      tlsServerName: serverName,
    },
    { name: 'user', certData: certificate?.cert.toString('base64'), keyData: certificate?.key.toString('base64') },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return Object.assign(options.agent as Agent, { keepAlive: true });
}
