// Reads over HTTP/2. The faults in other files come through a proxy that speaks only HTTP/1.1.
import { constants, createSecureServer } from 'node:http2';
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { openCrd } from '../../scripts/harness/crds.ts';
import { mljob, mljobJson } from '../../scripts/harness/run.ts';
import { startSlowLink } from '../../scripts/harness/slow-link.ts';
import { scene } from '../support/repairs.ts';
import { listen } from '../support/servers.ts';

const KINDS = ['TFJob', 'PyTorchJob', 'XGBoostJob', 'PaddleJob', 'JAXJob', 'MXJob', 'Notebook'];
const QUIET_MS = 400;
let plane, front, namespace, options, intercept;
let forwarding = 0;

beforeAll(async () => {
  plane = await startControlPlane({ crds: KINDS.map((kind) => openCrd(kind, ['v1'])) });
  ({ namespace } = await scene(plane, { value: 'true', service: false }));
  const server = createSecureServer(plane.serving).on('stream', async (stream, { ':path': path, accept }) => {
    stream.on('error', () => {});
    forwarding++;
    const { status, headers, text } = await plane.api.raw(path, accept).finally(() => forwarding--);
    const begin = () => stream.respond({ ':status': status, etag: headers.etag });
    const pass = () => stream.destroyed || (begin(), stream.end(text));
    if (!stream.destroyed) (intercept ?? pass)({ path, stream, text, begin, pass });
  });
  front = await listen(server);
  const kubeconfig = plane.kubeconfigFor({ cluster: { server: `https://127.0.0.1:${front.port}` }, namespace });
  options = { kubeconfig, env: { KUBECACHEDIR: `${plane.directory}/cache` } };
});
afterEach(() => (intercept = undefined));
afterAll(async () => {
  await front?.close();
  await plane?.stop();
});

test.each([
  [{}, (count) => count === 1],
  [{ DISABLE_HTTP2: '1' }, (count) => count > 1],
])('the API server is read over one connection, unless that is turned off: %j', async (env, isExpected) => {
  const link = await startSlowLink(plane.server, 0);
  const kubeconfig = plane.kubeconfigFor({ cluster: { server: link.url }, namespace });
  const result = await mljobJson(['list'], { kubeconfig, env }).finally(link.close);
  expect([result.jobs.length, isExpected(link.connections)]).toEqual([1, true]);
});

test.each([
  ['list', 1],
  ['doctor train', 2],
  ['doctor tfjob/train', 2],
])('%s takes %i round trips, however many kinds there are', async (command, most) => {
  await mljob(command.split(' '), options);
  // Nothing is answered until the client has stopped asking.
  let [rounds, timer] = [0, undefined];
  const held = [];
  intercept = ({ pass }) => {
    held.push(pass);
    clearTimeout(timer);
    if (forwarding > 0) return;
    timer = setTimeout(() => (rounds++, held.splice(0).forEach((release) => release())), QUIET_MS);
  };
  expect(await mljob(command.split(' '), options)).toMatchObject({ status: 0 });
  expect(rounds).toBe(most);
});

const halfThen = (end) => (exchange) => {
  exchange.begin();
  exchange.stream.write(exchange.text.slice(0, 100), () => end(exchange));
};
const FAULTS = {
  'a refused stream': ({ stream }) => stream.close(constants.NGHTTP2_REFUSED_STREAM),
  'a reset after the headers': ({ stream, begin }) => (begin(), stream.destroy(new Error('reset'))),
  'a reset halfway': halfThen(({ stream }) => stream.destroy(new Error('reset'))),
  'a dropped connection': () => front.dropConnections(),
  'a connection dropped halfway': halfThen(() => front.dropConnections()),
  'a server that goes away': ({ stream }) => (stream.session.goaway(0, 1), stream.close(constants.NGHTTP2_CANCEL)),
};

test.each(Object.keys(FAULTS))('a read is sent again after %s', async (fault) => {
  let failures = 0;
  intercept = (exchange) =>
    exchange.path.includes('/pods?') && failures++ === 0 ? FAULTS[fault](exchange) : exchange.pass();
  expect(await mljobJson(['list'], options)).toMatchObject({
    status: 0,
    skipped: [],
    jobs: [{ pods: { existing: 2 } }],
  });
  expect(failures).toBeGreaterThan(1);
});

test('a reply that stalls times out, and hides no other', async () => {
  intercept = (exchange) => (exchange.path.includes('/pods?') ? halfThen(() => {})(exchange) : exchange.pass());
  expect(await mljobJson(['list', '--request-timeout=2s'], options)).toMatchObject({
    status: 2,
    jobs: { length: 1 },
    skipped: [{ what: `pods in ${namespace}`, reason: expect.stringContaining('no answer from') }],
  });
});

test('a name that is not ASCII is impersonated as it is written', async () => {
  const { stderr } = await mljob(['guard', 'tfjob', '--apply', '--yes', '--as', 'zoë-訓'], {
    kubeconfig: plane.kubeconfig,
  });
  expect(stderr).toContain('"zoë-訓" cannot get');
});
