// Small servers on loopback, in front of or behind the real API server.
import { once } from 'node:events';
import { createServer, request } from 'node:https';
import { base64 } from '../../scripts/harness/control-plane.ts';
import { waitFor } from '../../scripts/harness/wait.ts';

export async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: server.address().port,
    dropConnections,
    close: () => (dropConnections(), server.close(), once(server, 'close')),
  };
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/**
 * Forwards to the API server and records each request. Set `intercept` to inject faults: it gets the request, the
 * response, `pass()` to forward as usual, and `fetch()` to forward and get the reply instead of sending it.
 */
export async function startProxy(plane, tlsOptions = {}) {
  const proxy = { requests: [], intercept: undefined };
  const server = createServer({ ...plane.serving, ...tlsOptions }, async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray().catch(() => []));
    const { method, url, headersDistinct: headers, socket } = incoming;
    const seen = { method, url, headers, body: String(body), port: socket.remotePort, socket };
    proxy.requests.push(seen);
    const forward = (overrides) =>
      new Promise((resolve, reject) => {
        const options = {
          method,
          ca: plane.authority.cert,
          headers: { ...headers, host: new URL(plane.server).host, ...overrides },
        };
        const outgoing = request(plane.server + seen.url, options, resolve).on('error', reject);
        response.on('close', () => outgoing.destroy());
        outgoing.end(body);
      });
    async function pass(overrides = {}) {
      const reply = await forward(overrides);
      response.writeHead(reply.statusCode, reply.headersDistinct).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
    }
    async function fetch() {
      const reply = await forward({ 'accept-encoding': 'identity' });
      return { status: reply.statusCode, text: Buffer.concat(await reply.toArray()).toString() };
    }
    await Promise.resolve((proxy.intercept ?? (() => pass()))({ request: seen, response, pass, fetch })).catch(() =>
      response.destroy(),
    );
  });
  const listening = await listen(server);
  const url = `https://127.0.0.1:${listening.port}`;
  return Object.assign(proxy, listening, { url, kubeconfig: plane.kubeconfigFor({ cluster: { server: url } }) });
}

/**
 * Registers an admission webhook for one namespace. `review` gives `{patch}`, `{deny}` or nothing. `poke` must
 * make a request that the webhook sees, as the server picks up new webhooks with a delay.
 */
export async function startWebhook(plane, { type, namespace, rule, review, poke }) {
  let calls = 0;
  const server = createServer(plane.serving, async (incoming, response) => {
    const { apiVersion, kind, request: asked } = JSON.parse(Buffer.concat(await incoming.toArray()));
    calls++;
    const { patch, deny } = review(asked) ?? {};
    const verdict = {
      uid: asked.uid,
      allowed: !deny,
      ...(deny && { status: { code: 400, message: deny } }),
      ...(patch && { patchType: 'JSONPatch', patch: base64(JSON.stringify(patch)) }),
    };
    sendJson(response, 200, { apiVersion, kind, response: verdict });
  });
  const { port, close } = await listen(server);
  const webhook = {
    name: `${namespace}.webhook.example.com`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: base64(plane.authority.cert) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], ...rule }],
  };
  const kind = `${type}WebhookConfiguration`;
  await plane.api.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: namespace },
    webhooks: [webhook],
  });
  await waitFor('the webhook to be called', async () => (await poke(), calls > 0));
  return { close, name: webhook.name, calls: () => calls };
}

/** Points the CRD's conversion at a port where nothing listens. */
export async function breakConversion(plane, crd, port, unlistable) {
  const clientConfig = { url: `https://127.0.0.1:${port}/convert`, caBundle: base64(plane.authority.cert) };
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  await plane.api.patch(crd, { spec: { conversion } });
  await waitFor('conversion to fail', async () => (await plane.api.send('GET', unlistable)).status >= 429);
}
