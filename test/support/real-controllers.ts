// Other projects' controllers, run on loopback. Their executables and CRDs are not ours to commit, so they come from the
// folder that MLJOB_CONTROLLERS names. docs/tested.md gives its layout.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { collectionPath } from '../../scripts/harness/api.ts';
import { base64, freePorts } from '../../scripts/harness/control-plane.ts';
import { ensureNamespace } from '../../scripts/harness/replay.ts';
import { waitFor } from '../../scripts/harness/wait.ts';

const FOLDER = process.env.MLJOB_CONTROLLERS;
export const KUEUE_API = 'kueue.x-k8s.io/v1beta2';

export const hasControllers = (...names) => !!FOLDER && names.every((name) => existsSync(join(FOLDER, name)));

/** Those whose group matches. Only the stored version is served, so that no conversion is ever needed. */
export function controllerCrds(groups) {
  const clientConfig = { url: 'https://127.0.0.1:1/convert' };
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  return readdirSync(join(FOLDER, 'crds'))
    .filter((file) => groups.test(file))
    .map((file) => parse(readFileSync(join(FOLDER, 'crds', file), 'utf8')))
    .map((crd) => ({
      ...crd,
      spec: {
        ...crd.spec,
        versions: crd.spec.versions.filter(({ storage }) => storage),
        // Kueue does not start until it has put its CA there.
        ...(crd.spec.versions.length > 1 && { conversion }),
      },
    }));
}

function writeCertificate(plane, directory) {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'tls.crt'), plane.serving.cert);
  writeFileSync(join(directory, 'tls.key'), plane.serving.key);
  return directory;
}

async function createSecret({ api }, namespace, name) {
  await ensureNamespace(api, namespace);
  await api.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace } });
}

/** `kinds` are `group/version/kind`. Both projects derive a webhook's path from those. */
async function registerWebhooks(plane, name, port, types, kinds) {
  for (const type of types) {
    const webhooks = kinds.map((id) => {
      const [group, version, kind] = id.split('/');
      const path = [type === 'Mutating' ? 'mutate' : 'validate', ...group.split('.'), version, kind].join('-');
      const operations = type === 'Mutating' ? ['CREATE'] : ['CREATE', 'UPDATE'];
      return {
        name: `${kind}.${name}.example.com`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { url: `https://127.0.0.1:${port}/${path}`, caBundle: base64(plane.authority.cert) },
        rules: [{ apiGroups: [group], apiVersions: [version], resources: [`${kind}s`], operations }],
      };
    });
    const kind = `${type}WebhookConfiguration`;
    await plane.api.create({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name }, webhooks });
  }
}

const KUBEFLOW_KINDS = ['kubeflow.org/v1/pytorchjob', 'kubeflow.org/v1/tfjob'];

export async function startTrainingOperator(plane) {
  const [port] = await freePorts(1);
  await createSecret(plane, 'kubeflow', 'training-operator-webhook-cert');
  // It waits for a file at this fixed path, and serves the one under TMPDIR.
  for (const root of ['/tmp', plane.directory]) writeCertificate(plane, join(root, 'k8s-webhook-server/serving-certs'));
  const args = [
    ...['--metrics-bind-address=0', '--health-probe-bind-address=0', `--webhook-server-port=${port}`],
    ...['--enable-scheme=pytorchjob', '--enable-scheme=tfjob', '--kube-api-qps=200', '--kube-api-burst=400'],
  ];
  const env = { KUBECONFIG: plane.kubeconfig, TMPDIR: plane.directory };
  plane.run('training-operator', join(FOLDER, 'training-operator'), args, env);
  await waitFor('training-operator', () => logOf(plane, 'training-operator').includes('Serving webhook server'));
  await registerWebhooks(plane, 'training-operator', port, ['Validating'], KUBEFLOW_KINDS);
}

export async function startKueue(plane) {
  const [port] = await freePorts(1);
  await createSecret(plane, 'kueue-system', 'kueue-webhook-server-cert');
  const config = {
    apiVersion: 'config.kueue.x-k8s.io/v1beta2',
    kind: 'Configuration',
    namespace: 'kueue-system',
    health: { healthProbeBindAddress: '0' },
    metrics: { bindAddress: '0' },
    webhook: { host: '127.0.0.1', port, certDir: writeCertificate(plane, join(plane.directory, 'kueue-certs')) },
    leaderElection: { leaderElect: false },
    clientConnection: { qps: 200, burst: 400 },
    integrations: { frameworks: ['batch/job', 'kubeflow.org/pytorchjob', 'kubeflow.org/tfjob'] },
    featureGates: { VisibilityOnDemand: false },
  };
  const args = [`--config=${plane.write('kueue.json', JSON.stringify(config))}`];
  plane.run('kueue', join(FOLDER, 'kueue'), args, { KUBECONFIG: plane.kubeconfig });
  await waitFor('Kueue', () => logOf(plane, 'kueue').includes('Starting workers'));
  const kinds = ['batch/v1/job', ...KUBEFLOW_KINDS, `${KUEUE_API}/workload`, `${KUEUE_API}/clusterqueue`];
  await registerWebhooks(plane, 'kueue', port, ['Mutating', 'Validating'], kinds);

  const metadata = { name: 'probe', namespace: 'default', labels: { 'kueue.x-k8s.io/queue-name': 'none' } };
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/probe' }] } };
  const probe = { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template } };
  await waitFor(
    "Kueue's webhook",
    async () => (await plane.api.send('POST', `${collectionPath(probe)}?dryRun=All`, probe)).body.spec?.suspend,
  );
}

export function startVolcano(plane) {
  const common = [`--kubeconfig=${plane.kubeconfig}`, '--leader-elect=false'];
  plane.run('vc-controller-manager', join(FOLDER, 'vc-controller-manager'), common);
  const plugins = ['gang', 'predicates', 'proportion'].map((name) => ({ name }));
  const config = plane.write('volcano.json', JSON.stringify({ actions: 'enqueue, allocate', tiers: [{ plugins }] }));
  const args = [...common, `--scheduler-conf=${config}`, '--schedule-period=200ms', '--cache-dumper=false'];
  plane.run('vc-scheduler', join(FOLDER, 'vc-scheduler'), args, { DEBUG_SOCKET_DIR: plane.directory });
}

function logOf(plane, name) {
  return existsSync(join(plane.directory, `${name}.log`)) ? plane.log(name) : '';
}
