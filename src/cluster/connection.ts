import { existsSync, readFileSync } from 'node:fs';
import { reasonOf, UserError } from '../base/errors.ts';
import { at, omitKeys, stringAt, type Json, type JsonObject } from '../base/json/value.ts';
import { listed } from '../base/text/phrases.ts';
import { parseDuration } from '../kube/duration.ts';
import { loadKubeconfig, type Environment, type Kubeconfig } from './kubeconfig.ts';
import { chooseProxy } from './proxy.ts';

/** kubectl's global flags, under kubectl's names. */
export interface ConnectionFlags {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  namespace?: string;
  server?: string;
  'certificate-authority'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'request-timeout'?: string;
  'disable-compression'?: boolean;
  token?: string;
  'client-certificate'?: string;
  'client-key'?: string;
  username?: string;
  password?: string;
  as?: string;
  'as-uid'?: string;
  'as-group'?: string[];
  'as-user-extra'?: string[];
}

/** One cluster and one user, after merging files and flags. */
export interface Connection {
  names: { context: string; cluster: string; user: string };
  namespace: string;
  server: URL;
  ca: Buffer | undefined;
  insecure: boolean;
  serverName: string | undefined;
  proxy: URL | undefined;
  compress: boolean;
  mayUseHttp2: boolean;
  timeoutMs: number | undefined;
  /** The kubeconfig's entries. */
  cluster: JsonObject;
  user: JsonObject;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export function resolveConnection(flags: ConnectionFlags, env: Environment, mount = SERVICE_ACCOUNT): Connection {
  const config = loadKubeconfig(flags.kubeconfig, env);
  const contextName = flags.context || config.currentContext || '';
  const context = entry(config, 'context', contextName, true);
  const clusterName = flags.cluster || stringAt(context, 'cluster') || '';
  const userName = flags.user || stringAt(context, 'user') || '';
  const inPod = !!env.KUBERNETES_SERVICE_HOST && !!env.KUBERNETES_SERVICE_PORT && existsSync(`${mount}/token`);

  let cluster = entry(config, 'cluster', clusterName, !!flags.cluster);
  let user = entry(config, 'user', userName, !!flags.user);
  if (!stringAt(cluster, 'server') && !flags.server) {
    if (!inPod) throw noCluster(config, contextName);
    const host = env.KUBERNETES_SERVICE_HOST ?? '';
    const server = `https://${host.includes(':') ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? ''}`;
    cluster = { server, 'certificate-authority': `${mount}/ca.crt` };
    user = { tokenFile: `${mount}/token` };
  }
  cluster = overrideCluster(cluster, flags);
  user = overrideUser(user, flags);

  const ca = fileOrData(cluster, 'certificate-authority');
  const insecure = at(cluster, 'insecure-skip-tls-verify') === true;
  if (ca && insecure) {
    throw new UserError(`cluster "${clusterName}" has both a certificate authority and insecure-skip-tls-verify`, [
      'Remove one of them from the kubeconfig.',
    ]);
  }
  const hasCertificate = !!(user['client-certificate'] ?? user['client-certificate-data']);
  const server = serverUrl(stringAt(cluster, 'server') ?? '', !!ca || insecure || hasCertificate);
  return {
    names: { context: contextName, cluster: clusterName || server.host, user: userName },
    namespace: flags.namespace || stringAt(context, 'namespace') || (inPod && podNamespace(env, mount)) || 'default',
    server,
    ca,
    insecure,
    serverName: stringAt(cluster, 'tls-server-name') || undefined,
    proxy: chooseProxy(server, stringAt(cluster, 'proxy-url'), env),
    compress: !flags['disable-compression'] && at(cluster, 'disable-compression') !== true,
    mayUseHttp2: !env.DISABLE_HTTP2,
    timeoutMs: parseTimeout(flags['request-timeout'] ?? '0'),
    cluster,
    user,
  };
}

function entry(
  config: Kubeconfig,
  section: 'cluster' | 'user' | 'context',
  name: string,
  required: boolean,
): JsonObject {
  const entries = config[`${section}s`];
  const found = entries.get(name);
  if (found || !name || !required) return found ?? {};
  throw new UserError(`the kubeconfig has no ${section} named "${name}"`, [
    entries.size > 0 ? `Available: ${listed([...entries.keys()], 8)}.` : `Looked in ${config.paths.join(', ')}.`,
  ]);
}

function noCluster(config: Kubeconfig, contextName: string): UserError {
  if (contextName) {
    return new UserError(`context "${contextName}" names no cluster with a server`, ['See `kubectl config view`.']);
  }
  if (config.contexts.size > 0) {
    return new UserError('the kubeconfig has no current context', [
      `Pass --context with one of ${listed([...config.contexts.keys()], 8, 'or')}.`,
    ]);
  }
  return new UserError(`no kubeconfig found in ${config.paths.join(', ')}`, [
    'Set KUBECONFIG or pass --kubeconfig. With -f FILE alone, no cluster is needed.',
  ]);
}

const given = (values: Record<string, Json | undefined>): JsonObject =>
  Object.fromEntries(Object.entries(values).filter((pair): pair is [string, Json] => Boolean(pair[1])));

function overrideCluster(cluster: JsonObject, flags: ConnectionFlags): JsonObject {
  const trust = given({
    'certificate-authority': flags['certificate-authority'],
    'insecure-skip-tls-verify': flags['insecure-skip-tls-verify'],
  });
  const cleared = [
    ...(Object.keys(trust).length > 0
      ? ['certificate-authority', 'certificate-authority-data', 'insecure-skip-tls-verify']
      : []),
    ...(flags.server ? ['tls-server-name'] : []),
  ];
  return {
    ...omitKeys(cluster, cleared),
    ...trust,
    ...given({ server: flags.server, 'tls-server-name': flags['tls-server-name'] }),
  };
}

function overrideUser(user: JsonObject, flags: ConnectionFlags): JsonObject {
  const extra = new Map<string, string[]>();
  for (const pair of flags['as-user-extra'] ?? []) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new UserError(`--as-user-extra ${pair} must have the form KEY=VALUE`);
    extra.set(key, [...(extra.get(key) ?? []), value]);
  }
  const { token, username, password, as } = flags;
  const overrides = given({
    ...{ token, username, password, as },
    'client-certificate': flags['client-certificate'],
    'client-key': flags['client-key'],
    'as-uid': flags['as-uid'],
    'as-groups': flags['as-group'],
    'as-user-extra': extra.size > 0 ? Object.fromEntries(extra) : undefined,
  });
  const replaced = Object.keys(overrides).map((key) => `${key}-data`);
  return { ...omitKeys(user, replaced), ...overrides };
}

/** A kubeconfig gives a certificate or key either as `field`, a path, or as `field-data`. */
export function fileOrData(entry: JsonObject, field: string): Buffer | undefined {
  const path = stringAt(entry, field);
  const data = stringAt(entry, `${field}-data`);
  if (path && data) throw new UserError(`the kubeconfig sets both ${field} and ${field}-data`, ['Remove one of them.']);
  if (!path) return data ? Buffer.from(data, 'base64') : undefined;
  try {
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read the ${field} file ${path}: ${reasonOf(error)}`, [
      'Fix the path, or log in again.',
    ]);
  }
}

/** An address fit to be shown: without the `user:password@` that it may have. */
export const withoutLogin = (address: string): string => address.replace(/^(\w+:\/\/)?[^/]*@/, '$1');

function serverUrl(address: string, usesTls: boolean): URL {
  const complete = address.includes('://') ? address : `${usesTls ? 'https' : 'http'}://${address}`;
  if (URL.canParse(complete) && /^https?:/i.test(complete)) return new URL(complete);
  throw new UserError(`the server address ${withoutLogin(address)} is not a URL`, ['Use the form https://HOST:PORT.']);
}

function podNamespace(env: Environment, mount: string): string | undefined {
  const file = `${mount}/namespace`;
  return env.POD_NAMESPACE || (existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined);
}

function parseTimeout(text: string): number | undefined {
  const milliseconds = /^\d+$/.test(text) ? +text * 1000 : parseDuration(text);
  if (milliseconds === undefined || milliseconds < 0) {
    throw new UserError(`--request-timeout ${text} is not a duration`, ['Use a duration such as 30s or 2m.']);
  }
  return Math.min(milliseconds, 2 ** 31 - 1) || undefined;
}
