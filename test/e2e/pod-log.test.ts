import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { Client } from '../../src/cluster/client.ts';
import { resolveConnection } from '../../src/cluster/connection.ts';
import { logReader } from '../../src/cluster/pod-log.ts';
import { sendJson, startProxy } from '../support/servers.ts';

let plane, proxy, client;
const logOf = (pod, read = logReader(client)) =>
  read({ namespace: 'default', pod, container: 'main', previous: false }, { lines: 300, bytes: 2 ** 20 });

beforeAll(async () => {
  plane = await startControlPlane();
  proxy = await startProxy(plane);
  client = new Client(resolveConnection({ kubeconfig: proxy.kubeconfig }, {}));
});

afterAll(async () => {
  await client?.close();
  await proxy?.close();
  await plane?.stop();
});

test("a log read is retried after a 500 and a dropped connection, and ends with the server's answer", async () => {
  const failures = [(response) => sendJson(response, 500, { message: 'busy' }), (response) => response.destroy()];
  proxy.intercept = ({ response, pass }) => (failures.length > 0 ? failures.shift()(response) : pass());
  await expect(logOf('absent')).rejects.toMatchObject({ status: 404, message: 'pods "absent" not found' });
  expect(proxy.requests).toHaveLength(3);
});

test('no more than 16 logs are read at once', async () => {
  let [inFlight, peak] = [0, 0];
  proxy.intercept = async ({ pass }) => {
    peak = Math.max(peak, ++inFlight);
    await sleep(100);
    inFlight--;
    await pass();
  };
  const read = logReader(client);
  const results = await Promise.allSettled(Array.from({ length: 40 }, (_, index) => logOf(`pod-${index}`, read)));
  expect(results.map(({ reason }) => reason.status)).toEqual(Array(40).fill(404));
  expect(peak).toBeLessThanOrEqual(16);
});
