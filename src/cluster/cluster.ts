import { listAt, objectAt, stringAt, type JsonObject } from '../base/json/value.ts';
import type { Schema } from '../kube/schema.ts';
import { Client, type ReplyCache } from './client.ts';
import type { Connection } from './connection.ts';
import { Discovery } from './discovery.ts';
import { hasStatus } from './errors.ts';
import { METADATA_ONLY } from './list.ts';
import { groupPath, resourcePath, type Endpoint } from './paths.ts';
import { SharedReads } from './shared-reads.ts';
import type { Observer } from './transport.ts';

/** A client together with what its server serves. */
export class Cluster {
  readonly client: Client;
  readonly discovery: Discovery;
  /** For what every change of a command reads again. */
  readonly shared = new SharedReads();
  readonly #openApi = new Map<string, Promise<JsonObject>>();

  constructor(
    readonly connection: Connection,
    observer: Observer = {},
    cache?: ReplyCache,
  ) {
    this.client = new Client(connection, observer, cache);
    this.discovery = new Discovery(this.client);
  }

  /** Undefined if there is no such object. */
  async get(
    endpoint: Endpoint,
    namespace: string | null | undefined,
    name: string,
    metadataOnly = false,
  ): Promise<JsonObject | undefined> {
    const accept = metadataOnly ? METADATA_ONLY : undefined;
    return this.client.send({ path: resourcePath(endpoint, namespace, name), accept }).catch((error: unknown) => {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    });
  }

  /** From `/openapi/v3`, which every user may read, unlike the CRD. */
  async schemaOf({ group, version, kind }: Omit<Endpoint, 'plural'>): Promise<Schema | undefined> {
    const path = `/openapi/v3${groupPath({ group, version })}`;
    const document = this.#openApi.get(path) ?? this.client.sendCached({ path });
    this.#openApi.set(path, document);
    const definitions = objectAt(await document, 'components', 'schemas');
    const name = Object.keys(definitions).find((candidate) =>
      listAt(definitions, candidate, 'x-kubernetes-group-version-kind').some(
        (type) => stringAt(type, 'kind') === kind && stringAt(type, 'group') === group,
      ),
    );
    return name === undefined ? undefined : { root: objectAt(definitions, name), definitions };
  }
}
