import type { V1WatchEvent } from '@kubernetes/client-node';
import { parseObject } from '../base/json/lossless.ts';
import { numberAt, objectAt, stringAt, type JsonObject } from '../base/json/value.ts';
import type { Client } from './client.ts';
import { ApiError, networkError } from './errors.ts';
import { apiVersionAt, resourcePath, type Endpoint } from './paths.ts';

/** Besides the server's types there is `OPEN`: the server has accepted the watch. */
export interface WatchEvent extends Omit<V1WatchEvent, 'object'> {
  object: JsonObject;
}

// The server ends the watch after this long, so a longer silence means that the connection is dead.
const WATCH_SECONDS = 45;

/** The changes since `resourceVersion`, until the server ends the watch. An ERROR event is thrown. */
export async function* watch(
  client: Client,
  endpoint: Endpoint,
  options: { namespace: string | undefined; resourceVersion: string; signal: AbortSignal },
): AsyncGenerator<WatchEvent> {
  const { namespace, resourceVersion, signal } = options;
  const response = await client.transport.open({
    path: resourcePath(endpoint, namespace),
    query: { watch: 'true', resourceVersion, allowWatchBookmarks: 'true', timeoutSeconds: String(WATCH_SECONDS) },
    idleMs: (WATCH_SECONDS + 10) * 1000,
    isLongLived: true,
    signal,
  });
  if (response.statusCode !== 200) await client.readReply(response);
  yield { type: 'OPEN', object: {} };

  const type = { apiVersion: apiVersionAt(endpoint), kind: endpoint.kind };
  let partial = '';
  try {
    for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = (partial + chunk).split('\n');
      partial = lines.pop() ?? '';
      for (const event of lines.filter(Boolean).map(parseObject)) {
        const object = objectAt(event, 'object');
        const eventType = stringAt(event, 'type') ?? 'ERROR';
        if (eventType === 'ERROR') throw new ApiError(numberAt(object, 'code') ?? 500, object);
        yield { type: eventType, object: Object.assign(object, type) };
      }
    }
  } catch (error) {
    throw networkError(error, client.connection);
  }
}
