import { freePorts, startControlPlane } from '../../scripts/harness/control-plane.ts';
import { installCrd, openCrd, OPEN_SCHEMA } from '../../scripts/harness/crds.ts';
import { caseObjects, container, RUNNING, tfJob, workerPod } from '../../scripts/harness/fixtures.ts';
import { ensureNamespace, grant, markRunning } from '../../scripts/harness/replay.ts';
import { mljob, mljobJson } from '../../scripts/harness/run.ts';
import { breakConversion, sendJson, startProxy } from '../support/servers.ts';

const READ = ['get', 'list'];
const MPI_CRD = openCrd('MPIJob', ['v1alpha2', 'v2beta1']);
let plane, proxy;

const run = (args, kubeconfig = proxy.kubeconfig) => mljobJson(args, { kubeconfig });
const namesOf = ({ jobs }) => jobs.map(({ object }) => object.name);
const as = (user, namespace) =>
  plane.kubeconfigFor({ user: { token: plane.tokens[user] }, cluster: { server: proxy.url }, namespace });

function mpiJob(name, namespace) {
  const [job] = caseObjects('healthy-mpijob-quoted-named-ports');
  return { ...job, metadata: { name, namespace } };
}

function intercept(matches, handle) {
  proxy.intercept = (exchange) => (matches.test(exchange.request.url) ? handle(exchange) : exchange.pass());
}

beforeAll(async () => {
  plane = await startControlPlane({ crds: [openCrd('TFJob', ['v1']), MPI_CRD] });
  proxy = await startProxy(plane);
  const { api } = plane;
  for (const namespace of ['team-a', 'team-b', 'many']) await ensureNamespace(api, namespace);
  const job = await api.create(tfJob('train', { namespace: 'team-b', metadata: { labels: { tier: 'gold' } } }));
  await api.patch(job, { status: RUNNING }, { subresource: '/status' });
  await markRunning(api, await api.create(workerPod(job)));
  await api.create(mpiJob('waiting', 'team-b'));
  await api.create({ ...caseObjects('mpijob-env-bool')[0], metadata: { name: 'poison', namespace: 'team-a' } });
  await grant(api, 'alice', 'team-b', [{ apiGroups: ['*'], resources: ['*'], verbs: READ }]);
  await grant(api, 'bob', 'team-b', [{ apiGroups: ['kubeflow.org'], resources: ['tfjobs'], verbs: READ }]);
});

beforeEach(() => Object.assign(proxy, { intercept: undefined, requests: [] }));

afterAll(async () => {
  await proxy?.close();
  await plane?.stop();
});

test("the namespace is the context's, unless -n or -A says otherwise; -l filters", async () => {
  const kubeconfig = as('admin', 'team-a');
  expect(namesOf(await run(['list'], kubeconfig))).toEqual(['poison']);
  expect(namesOf(await run(['list', '-n', 'team-b'], kubeconfig))).toEqual(['waiting', 'train']);
  expect(namesOf(await run(['list', '-A'], kubeconfig))).toEqual(['poison', 'waiting', 'train']);
  expect(namesOf(await run(['list', '-A', '-l', 'tier in (gold)'], kubeconfig))).toEqual(['train']);
  expect(await mljob(['list', '-n', 'default'], { kubeconfig })).toMatchObject({
    status: 0,
    stdout: '',
    stderr: 'No jobs found in namespace default.\n',
  });
});

test('a kind that the cluster lacks is an error only when it is asked for', async () => {
  expect(await mljob(['list', 'jaxjobs'], { kubeconfig: proxy.kubeconfig })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('this cluster has no jaxjobs.kubeflow.org'),
  });
});

test('a waiting job leads to its blocker in another namespace', async () => {
  expect((await run(['doctor', 'waiting', '-n', 'team-b'])).findings).toMatchObject([
    { rule: 'undecodable-value', object: { namespace: 'team-a', name: 'poison' }, affected: [{ name: 'waiting' }] },
  ]);
});

describe("with one namespace's rights", () => {
  test('a blocker out of sight gives one warning, with the command for an admin', async () => {
    // Ages go by the server's clock.
    proxy.intercept = async ({ fetch, response }) => {
      const { status, text } = await fetch();
      response.writeHead(status, { date: new Date(Date.now() + 6 * 60_000).toUTCString() }).end(text);
    };
    const kubeconfig = as('alice', 'team-b');
    expect(await run(['doctor'], kubeconfig)).toMatchObject({
      status: 0,
      findings: [
        {
          rule: 'untouched-job',
          severity: 'warning',
          commands: ['kubectl mljob doctor -A --kind mpijobs.kubeflow.org'],
        },
      ],
      skipped: [{ what: expect.stringMatching(/^mpijobs.kubeflow.org in all namespaces/), reason: 'forbidden' }],
    });
    expect((await run(['list'], kubeconfig)).jobs.map(({ health }) => health)).toEqual(['warning', 'healthy']);
  });

  test('-A says to use -n', async () => {
    expect(await mljob(['doctor', '-A'], { kubeconfig: as('alice') })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/across all namespaces is forbidden.*\n.*with -n/),
    });
  });

  test('forbidden kinds and pods are not checked, and never look empty or healthy', async () => {
    expect(await run(['list'], as('bob', 'team-b'))).toMatchObject({
      status: 0,
      jobs: [{ object: { name: 'train' }, health: 'unknown', pods: { ready: null } }],
      skipped: [
        {
          what: 'cronjobs.batch in team-b, jobs.batch in team-b, mpijobs.kubeflow.org in team-b and pods in team-b',
          reason: 'forbidden',
        },
      ],
    });
  });
});

test('servers without aggregated discovery are asked group by group', async () => {
  intercept(/^\/apis$/, ({ pass }) => pass({ accept: 'application/json' }));
  expect(namesOf(await run(['list', '-A']))).toEqual(['poison', 'waiting', 'train']);
  expect(proxy.requests.map(({ url }) => url)).toContain('/apis/kubeflow.org/v1');
});

test("a field that the server's OpenAPI declares is not unknown", async () => {
  const schema = {
    ...OPEN_SCHEMA,
    properties: { spec: { ...OPEN_SCHEMA, properties: { futureKnob: { type: 'string' } } } },
  };
  await installCrd(plane.api, openCrd('PaddleJob', ['v1'], { schema }));
  const template = { spec: { containers: [container('paddle')], futurePodKnob: true, nonsense: 1 } };
  const spec = { futureKnob: 'on', paddleReplicaSpecs: { Worker: { template } } };
  const job = await plane.api.create({
    apiVersion: 'kubeflow.org/v1',
    kind: 'PaddleJob',
    metadata: { name: 'new', namespace: 'default' },
    spec,
  });
  intercept(/^\/openapi\/v3\/api\/v1/, async ({ fetch, response }) => {
    const document = JSON.parse((await fetch()).text);
    document.components.schemas['io.k8s.api.core.v1.PodSpec'].properties.futurePodKnob = { type: 'boolean' };
    sendJson(response, 200, document);
  });
  const { findings } = await run(['doctor', 'paddlejobs']);
  await plane.api.remove(job);
  expect(findings.map(({ path }) => path.split('/').at(-1))).toEqual(['nonsense']);
});

describe('a long list', () => {
  const TOTAL = 520;
  const list = ['list', 'tfjobs', '-n', 'many'];
  beforeAll(async () => {
    for (let index = 0; index < TOTAL; index++) await plane.api.create(tfJob(`job-${index}`, { namespace: 'many' }));
  });
  afterAll(() => plane.api.send('DELETE', '/apis/kubeflow.org/v1/namespaces/many/tfjobs'));

  test('is read in pages, over connections that are kept', async () => {
    expect(new Set(namesOf(await run(list))).size).toBe(TOTAL);
    expect(proxy.requests.filter(({ url }) => url.includes('many/tfjobs'))).toHaveLength(2);
    expect(new Set(proxy.requests.map(({ port }) => port)).size).toBeLessThan(proxy.requests.length);
  });

  test('is read in one reply once a continue token has expired', async () => {
    intercept(/continue=/, ({ response }) => sendJson(response, 410, { message: 'too old', reason: 'Expired' }));
    expect(new Set(namesOf(await run(list))).size).toBe(TOTAL);
    const queries = proxy.requests.filter(({ url }) => url.includes('many/tfjobs')).map(({ url }) => url.split('?')[1]);
    expect(queries).toEqual(['limit=500', expect.stringContaining('continue='), undefined]);
  });

  test('is one snapshot, whatever changes between pages', async () => {
    intercept(/continue=/, async ({ pass }) => {
      await plane.api.remove(tfJob('job-99', { namespace: 'many' }));
      await plane.api.create(tfJob('zzz', { namespace: 'many' }));
      return pass();
    });
    const names = namesOf(await run(list));
    expect([names.length, names.includes('job-99'), names.includes('zzz')]).toEqual([TOTAL, true, false]);
  });
});

const FAULTS = {
  '429 with Retry-After': ({ response }) => sendJson(response, 429, { message: 'slow down' }, { 'retry-after': '0' }),
  '503': ({ response }) => sendJson(response, 503, { message: 'etcd is unwell' }),
  'an HTML page': ({ response }) => response.writeHead(502).end('<html>Bad Gateway</html>'),
  'a reply cut short': ({ response }) =>
    response.writeHead(200, { 'content-length': 999 }).write('{"items":[', () => response.destroy()),
};

test.each(Object.keys(FAULTS))('a read is retried after %s', async (fault) => {
  let failures = 0;
  intercept(/tfjobs/, (exchange) => (failures++ < 2 ? FAULTS[fault](exchange) : exchange.pass()));
  expect(await run(['list', '-A'])).toMatchObject({ status: 0, skipped: [], jobs: { length: 3 } });
});

test.each([
  ...Object.entries(FAULTS),
  ['silence', () => {}],
  ['a login page', ({ response }) => response.end('<html>Log in</html>')],
])('a kind that always fails with %s hides no other, and gives exit 2', async (_, fault) => {
  intercept(/tfjobs/, fault);
  const result = await run(['list', '-A', '--request-timeout', '3s']);
  expect(result).toMatchObject({ status: 2, skipped: [{ what: 'tfjobs.kubeflow.org in all namespaces' }] });
  expect(namesOf(result)).toEqual(['poison', 'waiting']);
  expect(proxy.requests.filter(({ url }) => url.includes('tfjobs')).length).toBeLessThanOrEqual(10);
});

test('a list that the server has timed out is not asked for again', async () => {
  intercept(/tfjobs/, ({ response }) => sendJson(response, 504, { message: 'Timeout', reason: 'Timeout' }));
  expect(await run(['list', '-A'])).toMatchObject({ status: 2, skipped: [{ reason: 'Timeout' }] });
  expect(proxy.requests.filter(({ url }) => url.includes('tfjobs'))).toHaveLength(1);
});

test('an unavailable aggregated API does not matter', async () => {
  const spec = {
    group: 'metrics.k8s.io',
    version: 'v1beta1',
    groupPriorityMinimum: 1,
    versionPriority: 1,
    service: { namespace: 'default', name: 'gone' },
  };
  await plane.api.send('POST', '/apis/apiregistration.k8s.io/v1/apiservices', {
    metadata: { name: 'v1beta1.metrics.k8s.io' },
    spec,
  });
  expect((await plane.api.get('/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io')).spec.group).toBe(
    spec.group,
  );
  expect(await run(['list', '-A'])).toMatchObject({ status: 0, skipped: [] });
});

test('with conversion down, the version that still works is listed, and that is said', async () => {
  await breakConversion(plane, MPI_CRD, (await freePorts(1))[0], '/apis/kubeflow.org/v2beta1/mpijobs');
  const { findings, skipped, status } = await run(['doctor', '-A']);
  expect(findings).toMatchObject([
    { object: { name: 'poison', apiVersion: 'kubeflow.org/v1alpha2' } },
    {
      rule: 'webhook-down',
      object: { name: 'mpijobs.kubeflow.org' },
      message: expect.stringContaining('connection refused'),
    },
  ]);
  expect(skipped).toEqual([
    {
      what: 'mpijobs.kubeflow.org as v2beta1',
      reason: expect.stringMatching(/listed as v1alpha2.*conversion webhook/),
    },
  ]);
  expect(status).toBe(1);
});
