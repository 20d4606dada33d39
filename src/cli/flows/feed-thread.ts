// Both ends of the thread on which the `repair` screen's cluster is watched and diagnosed.
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { UserError } from '../../base/errors.ts';
import { Cluster } from '../../cluster/cluster.ts';
import type { Connection } from '../../cluster/connection.ts';
import type { Credentials } from '../../cluster/credentials.ts';
import type { Observer } from '../../cluster/transport.ts';
import { FileObject, SourceFile } from '../../files/source-file.ts';
import type { Query } from '../../inventory/inventory.ts';
import type { Workspace } from '../../repair/workspace.ts';
import { manifestsIn } from '../../sources/files.ts';
import type { ClusterIdentity } from '../../store/cluster-identity.ts';
import { History } from '../../store/history.ts';
import { openReplyCache } from '../../store/reply-cache.ts';
import type { Feed, News, Request } from '../../tui/feed/messages.ts';
import { FeedServer } from '../../tui/feed/server.ts';
import { queryFor, type Invocation } from '../session.ts';
import { FEED_THREAD, type Terminal } from '../terminal.ts';

/** All is handed over as it was read: a pipe cannot be read twice, and the kubeconfig may name another cluster by now. */
interface Setup extends Pick<Invocation, 'words' | 'flags'> {
  connection: Omit<Connection, 'server' | 'proxy'> & { server: string; proxy: string | undefined };
  credentials: Credentials;
  identity: ClusterIdentity;
  manifests: Pick<SourceFile, 'name' | 'text'>[];
  reader: Pick<Query['reader'], 'disclosure'>;
  probe: boolean;
}

type Message =
  | News
  | { type: keyof Observer; text: string }
  | ({ type: 'failure' } & Pick<UserError, 'message' | 'advice' | 'exitCode'>);

export async function startFeedThread(
  { words, flags, terminal }: Invocation,
  { cluster, identity, manifests, disclosure }: Workspace,
  probe: boolean,
): Promise<Feed> {
  const { connection, credentials, observer } = cluster.client.transport;
  const files = new Set(
    manifests.flatMap(({ origin }) =>
      origin instanceof FileObject && origin.file instanceof SourceFile ? origin.file : [],
    ),
  );
  const setup: Setup = {
    ...{ words, identity, probe, reader: { disclosure } },
    flags: { ...flags, manifest: undefined },
    connection: { ...connection, server: connection.server.href, proxy: connection.proxy?.href },
    credentials: await credentials.get(),
    manifests: [...files].map(({ name, text }) => ({ name, text })),
  };
  const worker = new Worker(new URL(terminal.host.program), { argv: [FEED_THREAD], workerData: setup });
  return {
    send: (request) => worker.postMessage(request),
    listen(onNews, onFailure) {
      worker.on('error', onFailure);
      worker.on('message', (message: Message) => {
        if (message.type === 'failure') onFailure(new UserError(message.message, message.advice, message.exitCode));
        else if ('text' in message) observer[message.type]?.(message.text);
        else onNews(message);
      });
    },
  };
}

/** False on the main thread, where there is nobody to serve. */
export function serveFeed(terminal: Terminal): boolean {
  const port = parentPort;
  if (!port) return false;
  const send = (message: Message): void => port.postMessage(message);
  const run = async (): Promise<void> => {
    const server = await serverFor(workerData as Setup, terminal, send);
    port.on('message', (request: Request) => server.receive(request));
    await server.run(new AbortController().signal);
  };
  run().catch((error: unknown) => {
    // An error loses its class on the way to another thread.
    if (error instanceof UserError)
      send({ type: 'failure', message: error.message, advice: error.advice, exitCode: error.exitCode });
    else
      setImmediate(() => {
        throw error;
      });
  });
  return true;
}

async function serverFor(setup: Setup, terminal: Terminal, send: (message: Message) => void): Promise<FeedServer> {
  const { words, flags, connection, credentials, identity, probe } = setup;
  const { server, proxy, ca } = connection;
  const cluster = new Cluster(
    { ...connection, server: new URL(server), proxy: proxy ? new URL(proxy) : undefined, ca: ca && Buffer.from(ca) },
    {
      warning: (text) => send({ type: 'warning', text }),
      trace: flags.v ? (text) => send({ type: 'trace', text }) : undefined,
    },
    openReplyCache(flags['cache-dir'], terminal.env),
  );
  const { certificate } = credentials;
  cluster.client.transport.credentials.mayPrompt = false;
  cluster.client.transport.credentials.startWith({
    ...credentials,
    certificate: certificate && { cert: Buffer.from(certificate.cert), key: Buffer.from(certificate.key) },
  });
  const asked = await queryFor({ words, flags, terminal }, cluster);
  const query: Query = {
    ...asked,
    reader: { ...asked.reader, ...setup.reader },
    manifests: manifestsIn(
      setup.manifests.map(({ name, text }) => new SourceFile(name, text)),
      asked.registry,
    ),
  };
  return new FeedServer({ cluster, identity, history: new History(terminal.env) }, { query, probe }, send);
}
