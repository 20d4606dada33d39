import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { parseJson, stringifyJson } from '../../src/base/json/lossless.ts';

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|CustomResourceDefinition|(Priority|WorkloadPriority|Runtime)Class|ResourceFlavor|AdmissionCheck|Queue|Cluster.*|.*Configuration)$/;

export function collectionPath({ apiVersion, kind, metadata }) {
  const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const scope = CLUSTER_SCOPED.test(kind) ? '' : `/namespaces/${metadata.namespace}`;
  return `${root}${scope}/${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
}

export const objectPath = (object) => `${collectionPath(object)}/${object.metadata.name}`;

/** The tests' own way to the API server, so that they do not check the product with the product. */
export function apiClient(server, ca, token) {
  const agent = new Agent({ keepAlive: true, ca });

  function send(method, path, body = undefined, contentType = 'application/json') {
    const headers = { authorization: `Bearer ${token}`, 'content-type': contentType, accept: 'application/json' };
    return new Promise((resolve, reject) => {
      const outgoing = request(server + path, { method, agent, headers }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        const body = text.startsWith('{') ? parseJson(text) : text;
        resolve({ status: response.statusCode, warnings: response.headersDistinct.warning ?? [], body });
      });
      outgoing.on('error', reject).end(body === undefined ? undefined : stringifyJson(body));
    });
  }

  async function must(method, path, ...rest) {
    const { status, body } = await send(method, path, ...rest);
    if (status >= 300) throw new Error(`${method} ${path}: ${status} ${body.message ?? body}`);
    return body;
  }

  return {
    send,
    /** For a stand-in that passes the reply on. */
    async raw(path, accept) {
      const outgoing = request(server + path, { agent, headers: { authorization: `Bearer ${token}`, accept } });
      const [response] = await once(outgoing.end(), 'response');
      const text = Buffer.concat(await response.toArray()).toString();
      return { status: response.statusCode, headers: response.headers, text };
    },
    get: (path) => must('GET', path),
    create: (object) => must('POST', `${collectionPath(object)}?fieldManager=test-author`, object),
    async ensure(object) {
      const { status, body } = await send('POST', collectionPath(object), object);
      if (status >= 300 && status !== 409) throw new Error(`create ${object.kind}: ${body.message}`);
    },
    async read(object) {
      const { status, body } = await send('GET', objectPath(object));
      if (status >= 300 && status !== 404) throw new Error(`read ${objectPath(object)}: ${body.message}`);
      return status === 404 ? undefined : body;
    },
    patch: (object, patch, { subresource = '', manager = 'test-editor' } = {}) =>
      must(
        'PATCH',
        `${objectPath(object)}${subresource}?fieldManager=${manager}`,
        patch,
        Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json',
      ),
    remove: (object) => must('DELETE', objectPath(object)),
    close: () => agent.destroy(),
  };
}
