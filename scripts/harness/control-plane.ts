import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { apiClient } from './api.ts';
import { ensureBinaries } from './binaries.ts';
import { issueCertificate, newKey } from './certificates.ts';
import { installCrd } from './crds.ts';
import { waitFor } from './wait.ts';

const SUPERVISOR = fileURLToPath(new URL('supervisor.js', import.meta.url));
const USERS = ['admin', 'alice', 'bob'];
const CONTROLLERS = 'garbagecollector,serviceaccount,statefulset,job,deployment,replicaset,namespace,resourcequota';
const LARGE_GO_ENV = { GOGC: '100', GOMEMLIMIT: '9GiB' };
// Collecting garbage less often saves much of the CPU time of a start. The limit keeps a large cluster in bounds.
const GO_ENV = { GOGC: '400', GOMEMLIMIT: '2GiB' };

export async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

const asFlags = (options) => Object.entries(options).map(([name, value]) => `--${name}=${value}`);
export const base64 = (text) => Buffer.from(text).toString('base64');

/**
 * A throwaway etcd, kube-apiserver and kube-controller-manager on loopback. `admin` may do anything; `alice` and `bob`
 * start with no rights. `crds` go in before the controllers start, as the garbage collector is slow to see later ones.
 * `controllers` run besides the usual ones, and `-name` turns one of those off. With `audit`, `auditEvents()` gives the
 * requests that users have made. `large` is for a cluster at Kubernetes' limits, with no controller that caches pods.
 */
export async function startControlPlane({ crds = [], controllers = [], audit = false, large = false } = {}) {
  const binaries = await ensureBinaries();
  const directory = mkdtempSync(join(tmpdir(), 'mljob-plane-'));
  // Detached, so that Ctrl-C reaches only the caller and the supervisor lives to clean up.
  const supervisor = spawn(process.execPath, [SUPERVISOR, directory], { detached: true, stdio: 'pipe' });
  const stopped = once(supervisor, 'exit');
  let crashed;
  supervisor.stdout.on('data', (name) => (crashed ??= String(name).trim().split('\n')[0]));

  const [etcdPort, peerPort, port] = await freePorts(3);
  const server = `https://127.0.0.1:${port}`;
  const authority = issueCertificate('test-ca');
  const serving = issueCertificate('kube-apiserver', { issuer: authority });
  const tokens = Object.fromEntries(USERS.map((user) => [user, randomUUID()]));
  const api = apiClient(server, authority.cert, tokens.admin);

  const plane = {
    ...{ binaries, directory, server, authority, serving, tokens, api },
    etcd: `http://127.0.0.1:${etcdPort}`,
    write(name, content, mode = 0o600) {
      writeFileSync(join(directory, name), content, { mode });
      return join(directory, name);
    },
    run: (name, program, args, env = {}) => supervisor.stdin.write(`${JSON.stringify({ name, program, args, env })}\n`),
    log: (name) => readFileSync(join(directory, `${name}.log`), 'utf8'),
    auditEvents: () =>
      plane
        .log('audit')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    kubeconfigFor({ user = { token: tokens.admin }, cluster = {}, namespace = undefined, context = 'test' } = {}) {
      const config = {
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': context,
        clusters: [
          { name: 'test', cluster: { server, 'certificate-authority-data': base64(authority.cert), ...cluster } },
        ],
        users: [{ name: 'test', user }],
        contexts: [{ name: context, context: { cluster: 'test', user: 'test', namespace } }],
      };
      return plane.write(`kubeconfig-${randomUUID()}`, JSON.stringify(config));
    },
    async stop() {
      api.close();
      supervisor.stdin.end();
      await stopped;
    },
  };
  plane.kubeconfig = plane.kubeconfigFor();

  const waitUntilServed = (path) =>
    waitFor(path, async () => {
      if (crashed) throw new Error(`${crashed} stopped:\n${plane.log(crashed).slice(-2000)}`);
      return (await api.send('GET', path).catch(() => undefined))?.status === 200;
    });

  try {
    const goEnv = large ? LARGE_GO_ENV : GO_ENV;
    startEtcd(plane, peerPort, goEnv);
    startApiServer(plane, port, audit, goEnv);
    await waitUntilServed('/readyz');
    for (const crd of crds) await installCrd(api, crd);
    startControllers(plane, [...controllers, large ? 'serviceaccount' : CONTROLLERS]);
    await waitUntilServed('/api/v1/namespaces/default/serviceaccounts/default');
  } catch (error) {
    await plane.stop();
    throw error;
  }
  return plane;
}

function startEtcd(plane, peerPort, goEnv) {
  const options = {
    'data-dir': join(plane.directory, 'etcd'),
    'listen-client-urls': plane.etcd,
    'advertise-client-urls': plane.etcd,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
    'unsafe-no-fsync': true,
    'quota-backend-bytes': 8 * 2 ** 30,
  };
  plane.run('etcd', plane.binaries.etcd, asFlags(options), goEnv);
}

/** Each request is logged on arrival, so before its client has an answer. */
function auditOptions(plane) {
  const rules = [{ level: 'Metadata', users: USERS, omitStages: ['ResponseStarted', 'ResponseComplete'] }];
  const policy = JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules });
  return {
    'audit-policy-file': plane.write('audit.json', policy),
    'audit-log-path': join(plane.directory, 'audit.log'),
  };
}

function startApiServer(plane, port, audit, goEnv) {
  const tokenLines = USERS.map(
    (user) => `${plane.tokens[user]},${user},${user}${user === 'admin' ? ',system:masters' : ''}`,
  );
  const signingKey = plane.write('service-account.key', newKey());
  const options = {
    'etcd-servers': plane.etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'tls-cert-file': plane.write('serving.crt', plane.serving.cert),
    'tls-private-key-file': plane.write('serving.key', plane.serving.key),
    'client-ca-file': plane.write('ca.crt', plane.authority.cert),
    'token-auth-file': plane.write('tokens.csv', tokenLines.join('\n')),
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'service-account-issuer': 'https://api.test',
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'service-cluster-ip-range': '10.0.0.0/16',
    ...(audit && auditOptions(plane)),
  };
  plane.run('kube-apiserver', plane.binaries['kube-apiserver'], asFlags(options), goEnv);
}

function startControllers(plane, names) {
  const options = {
    kubeconfig: plane.kubeconfig,
    controllers: names.join(),
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 200,
    'kube-api-burst': 400,
  };
  plane.run('kube-controller-manager', plane.binaries['kube-controller-manager'], asFlags(options));
}

/** Only for tests of scheduling: with it, pods get nodes that have no kubelet, and are slow to delete. */
export function startScheduler(plane) {
  const options = { kubeconfig: plane.kubeconfig, 'leader-elect': false, 'secure-port': 0 };
  plane.run('kube-scheduler', plane.binaries['kube-scheduler'], asFlags(options));
}
