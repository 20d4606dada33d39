// A bad day. The faults of a single listing are in reading.test.ts, and those of each write in interruption.test.ts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { openCrd } from '../../scripts/harness/crds.ts';
import { RUNNING, tfJob, workerPod } from '../../scripts/harness/fixtures.ts';
import { markRunning } from '../../scripts/harness/replay.ts';
import { PROGRAM, runProgram, start } from '../../scripts/harness/run.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { shellCommand } from '../../src/base/text/shell.ts';
import { envValueOf, isWrite, scene } from '../support/repairs.ts';
import { sendJson, startProxy } from '../support/servers.ts';

let plane, proxy, healthy;
const stage = (options = {}) => scene(plane, { kubeconfig: proxy.kubeconfig, service: false, ...options });
const requestsFor = (pattern) => proxy.requests.filter(({ url }) => pattern.test(url));

function intercept(pattern, handle) {
  proxy.intercept = (exchange) => (pattern.test(exchange.request.url) ? handle(exchange) : exchange.pass());
}

/** Pages of one object each, so that two pods make a long list. */
function inSmallPages(handle) {
  intercept(/\/pods\?/, (exchange) => {
    exchange.request.url = exchange.request.url.replace(/limit=\d+/, 'limit=1');
    return exchange.request.url.includes('continue=') ? handle(exchange) : exchange.pass();
  });
}

beforeAll(async () => {
  plane = await startControlPlane({ crds: [openCrd('TFJob', ['v1'])] });
  proxy = await startProxy(plane);
  healthy = await stage({ value: 'true', pods: 3 });
});

beforeEach(() => Object.assign(proxy, { intercept: undefined, requests: [] }));

afterAll(async () => {
  await proxy?.close();
  await plane?.stop();
});

const PASSING_FAULTS = {
  '429': ({ response }) => sendJson(response, 429, { message: 'slow down' }, { 'retry-after': '0' }),
  '500': ({ response }) => sendJson(response, 500, { message: 'etcdserver: leader changed' }),
  '410': ({ response }) => sendJson(response, 410, { message: 'the continue parameter is too old' }),
  'a dropped connection': ({ response }) => response.destroy(),
  'half a reply that ends cleanly': async ({ response, fetch }) => response.end((await fetch()).text.slice(0, 600)),
  'half a compressed reply': ({ response }) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(Buffer.from([0x1f, 0x8b, 8, 0])),
};

describe('a later page', () => {
  test.each(Object.entries(PASSING_FAULTS))(
    'is read again after %s, with nothing lost or doubled',
    async (_, fault) => {
      let failures = 0;
      inSmallPages((exchange) => (failures++ === 0 ? fault(exchange) : exchange.pass()));
      expect(await healthy.json('list')).toMatchObject({ status: 0, skipped: [], jobs: [{ pods: { existing: 3 } }] });
    },
  );

  test.each([
    // After an expired token there are no more pages.
    ...Object.entries(PASSING_FAULTS).filter(([name]) => name !== '410'),
    ['a reply that stalls', ({ response }) => response.write('{"items":[')],
    [
      'the first page once more',
      ({ request, pass }) => ((request.url = request.url.replace(/&continue=[^&]*/, '')), pass()),
    ],
  ])('that always gives %s ends the scan, which is not called clean', async (_, fault) => {
    inSmallPages(fault);
    const { status, stdout, stderr } = await healthy.run('doctor', '--request-timeout=3s');
    expect(stdout).toContain('not everything could be checked');
    expect(stderr).toContain(`Not checked: pods in ${healthy.namespace}`);
    expect(status).toBe(2);
    expect(requestsFor(/\/pods\?/).length).toBeLessThanOrEqual(12);
  });

  test('is asked for once, though it is read ahead', async () => {
    inSmallPages(({ pass }) => pass());
    await healthy.run('list');
    const urls = requestsFor(new RegExp(`${healthy.namespace}/pods\\?`)).map(({ url }) => url);
    expect([urls.length, new Set(urls).size]).toEqual([3, 3]);
  });
});

test.each(['doctor', 'doctor train', 'diff-pods', 'diff-pods train', 'list train'])(
  '%s exits with 2 when pods cannot be listed',
  async (command) => {
    intercept(/\/pods\?/, PASSING_FAULTS['429']);
    expect(await healthy.json(...command.split(' '))).toMatchObject({
      status: 2,
      skipped: expect.arrayContaining([{ what: `pods in ${healthy.namespace}`, reason: 'slow down' }]),
    });
  },
);

test('an HTML page in place of discovery is not quoted', async () => {
  intercept(/./, ({ response }) => response.writeHead(200).end('<html><title>Log in</title></html>'));
  const { status, stdout, stderr } = await healthy.run('doctor');
  expect(stderr).toMatch(/^error: cannot ask https:.* which kinds it serves: .*not from Kubernetes\n.*\n$/);
  expect([status, stdout, stderr.includes('<html>')]).toEqual([2, '', false]);
});

test.each(['tfjobs', 'pods'])('jobs that come and go just before %s are listed are no fault', async (later) => {
  const { api } = plane;
  const { job, namespace, json, livePods } = await stage({ value: 'true' });
  let release;
  const changed = new Promise((resolve) => (release = resolve));
  let first = true;
  intercept(new RegExp(`${namespace}/(tfjobs|pods)\\?`), async ({ request, response, pass, fetch }) => {
    if (request.url.includes(`/${later}?`) || !first) return changed.then(() => pass());
    first = false;
    const { text } = await fetch();
    const pods = await livePods();
    await api.remove(job);
    for (const pod of pods) await api.send('DELETE', `/api/v1/namespaces/${namespace}/pods/${pod.metadata.name}`);
    const newcomer = await api.create(tfJob('newcomer', { namespace }));
    await markRunning(api, await api.create(workerPod(newcomer)));
    await api.patch(newcomer, { status: RUNNING }, { subresource: '/status' });
    release();
    return response.end(text);
  });
  const { status, findings } = await json('doctor');
  expect([status, findings.filter(({ severity }) => severity !== 'info')]).toEqual([0, []]);
});

describe('a write', () => {
  test('that was throttled is sent again', async () => {
    const { run, live } = await stage();
    let throttled = 0;
    proxy.intercept = (exchange) =>
      isWrite(exchange.request) && throttled++ === 0 ? PASSING_FAULTS['429'](exchange) : exchange.pass();
    expect(await run('fix', 'train', '--yes')).toMatchObject({ status: 0 });
    expect([envValueOf(await live()), proxy.requests.filter(isWrite).length]).toEqual(['true', 2]);
  });

  test.each(['a dropped connection', 'half a reply that ends cleanly'])('is not sent again after %s', async (fault) => {
    const { run } = await stage();
    proxy.intercept = (exchange) => (isWrite(exchange.request) ? PASSING_FAULTS[fault](exchange) : exchange.pass());
    expect(await run('fix', 'train', '--yes')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Nothing is lost'),
    });
    expect(proxy.requests.filter(isWrite)).toHaveLength(1);
  });
});

test('list -w lists again when its watch has expired, and ends when its reader has gone', async () => {
  const { namespace, options } = await stage({ value: 'true' });
  let expired = false;
  intercept(/tfjobs\?watch/, async (exchange) => {
    if (expired) return exchange.pass();
    expired = true;
    await plane.api.create(tfJob('meanwhile', { namespace }));
    return PASSING_FAULTS['410'](exchange);
  });
  const child = spawn(PROGRAM[0], [...PROGRAM.slice(1), 'list', '-w', '-n', namespace], {
    env: { HOME: '/nonexistent', KUBECONFIG: options.kubeconfig },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  try {
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    await waitFor('the job that the watch missed', () => output.includes('meanwhile'));
    expect(requestsFor(/tfjobs\?limit/).length).toBeGreaterThan(1);
    child.stdout.destroy();
    await plane.api.create(tfJob('unseen', { namespace }));
    expect(await exited).toEqual([0, null]);
  } finally {
    child.kill();
  }
});

test('a closed pipe does not cut a repair short', async () => {
  const { namespace, options, live } = await stage();
  const command = shellCommand([...PROGRAM, 'fix', 'train', '--yes', '-n', namespace]);
  const result = await runProgram(['bash', '-c', `set -o pipefail; ${command} 2>&1 | true`], options);
  expect([result.status, envValueOf(await live())]).toEqual([0, 'true']);
});

describe('Ctrl-C', () => {
  async function interruptAt(matches, args, { namespace, options }) {
    proxy.intercept = ({ request, pass }) => (matches(request) ? child.kill('SIGINT') : pass());
    const { child, result } = start([...PROGRAM, ...args, '-n', namespace], options);
    const outcome = await result;
    proxy.intercept = undefined;
    return { ...outcome, signal: child.signalCode };
  }

  test('ends a scan that the server never answers, with no verdict and no stack trace', async () => {
    expect(await interruptAt(({ url }) => url.includes('/pods?'), ['doctor'], healthy)).toMatchObject({
      signal: 'SIGINT',
      output: '',
    });
  });

  test('in the middle of a repair leaves it to be finished', async () => {
    const blocker = await stage();
    const deletes = (request) => isWrite(request) && request.method === 'DELETE';
    expect(await interruptAt(deletes, ['quarantine', 'train', '--yes'], blocker)).toMatchObject({ signal: 'SIGINT' });
    expect(await blocker.run('quarantine', 'train', '--yes')).toMatchObject({ status: 0 });
    expect([await blocker.live(), (await blocker.livePods()).length]).toEqual([undefined, 2]);
  });
});
