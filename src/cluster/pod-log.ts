import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { lastWholeLines, linesOfLog } from '../base/text/log-line.ts';
import { PODS } from '../kube/resources.ts';
import type { Client } from './client.ts';
import { NetworkError } from './errors.ts';
import { resourcePath } from './paths.ts';

// A node that is down never answers, and the log is only a hint.
const MAX_IDLE_MS = 5000;
/** The time for a whole log, which may trickle without ever being idle, in multiples of the time that it may be idle. */
const MAX_READ_IDLES = 3;
/** Likewise, the time that all the reads that fail may take together. Sixteen of them wait side by side. */
const MAX_WASTED_IDLES = 32;
const MAX_READS_AT_ONCE = 16;
// `limitBytes` drops the end, which is what matters. So it is only a stop for lines without end, such as progress bars.
const MAX_TRANSFER_BYTES = 16 * 2 ** 20;

interface Log {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
  timestamps?: boolean;
}

interface Tail {
  lines: number;
  bytes: number;
}

const idleMsOf = ({ connection }: Client): number => connection.timeoutMs ?? MAX_IDLE_MS;
const gaveUp = (reason: string): NetworkError =>
  new NetworkError(`${reason}; allow longer with --request-timeout`, [], false);

/** Reads the ends of many logs. However many nodes are down or slow, it takes a bounded time to find that out. */
export function logReader(client: Client): (log: Log, tail: Tail) => Promise<string[]> {
  const limit = pLimit(MAX_READS_AT_ONCE);
  const idleMs = idleMsOf(client);
  let wastedMs = 0;
  return (log, tail) =>
    limit(async () => {
      if (wastedMs >= MAX_WASTED_IDLES * idleMs) throw gaveUp('too much time went on other logs that did not come');
      const [started, signal] = [performance.now(), AbortSignal.timeout(MAX_READ_IDLES * idleMs)];
      try {
        return await readLog(client, log, tail, signal);
      } catch (error) {
        const tookMs = performance.now() - started;
        wastedMs += tookMs;
        throw error instanceof NetworkError && tookMs > idleMs / 2 ? gaveUp('the node did not answer in time') : error;
      }
    });
}

/** The last lines, as many as fit in `tail`. */
async function readLog(client: Client, log: Log, tail: Tail, signal: AbortSignal): Promise<string[]> {
  const { text, received } = await client.sendForStream(
    {
      path: resourcePath(PODS, log.namespace, log.pod, 'log'),
      query: {
        ...{
          container: log.container,
          previous: String(log.previous),
          timestamps: log.timestamps ? 'true' : undefined,
        },
        ...{ tailLines: String(tail.lines), limitBytes: String(MAX_TRANSFER_BYTES) },
      },
      accept: 'application/json, */*',
      idleMs: idleMsOf(client),
      signal,
    },
    (response) => endOf(response, tail.bytes),
  );
  const lacksEnd = received >= MAX_TRANSFER_BYTES && tail.lines >= 100;
  return lacksEnd ? readLog(client, log, { ...tail, lines: Math.floor(tail.lines / 5) }, signal) : linesOfLog(text);
}

async function endOf(response: Readable, maxBytes: number): Promise<{ text: string; received: number }> {
  const chunks: Buffer[] = [];
  let [received, held] = [0, 0];
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    received += chunk.length;
    held += chunk.length;
    while (held - (chunks[0]?.length ?? 0) > maxBytes) held -= chunks.shift()?.length ?? 0;
    if (received >= MAX_TRANSFER_BYTES) break;
  }
  return { text: lastWholeLines(Buffer.concat(chunks), maxBytes), received };
}
