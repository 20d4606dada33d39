import { toJsonPatch, type Change } from '../../base/json/changes.ts';
import { deepEqual, type JsonObject } from '../../base/json/value.ts';
import { preconditionsOf } from '../../cluster/by-uid.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { ApiError, hasStatus } from '../../cluster/errors.ts';
import { resourcePath } from '../../cluster/paths.ts';
import type { Request } from '../../cluster/transport.ts';
import { FIELD_MANAGER } from '../../kube/managed-fields.ts';
import { apiVersionOf, splitApiVersion } from '../../kube/metadata.ts';
import type { Propagation } from '../../store/stored-plan.ts';
import { ConflictError, type Plan } from '../plan.ts';

/** Writes to one job. Each write holds only for the uid and resourceVersion that it was decided on. */
export class JobWriter {
  constructor(
    private readonly cluster: Cluster,
    private readonly plan: Pick<Plan, 'object' | 'endpoint'>,
    private readonly dryRun = false,
  ) {}

  /** Whichever job has the name now. */
  read(): Promise<JsonObject | undefined> {
    return this.cluster.get(this.plan.endpoint, this.plan.object.namespace, this.plan.object.name);
  }

  patch(base: JsonObject, changes: readonly Change[], subresource?: 'status'): Promise<JsonObject> {
    const { uid, resourceVersion } = preconditionsOf(base);
    return this.#guarded(base, {
      method: 'PATCH',
      path: this.#path(subresource),
      contentType: 'application/json-patch+json',
      body: [
        { op: 'test', path: '/metadata/uid', value: uid },
        { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
        ...toJsonPatch(changes),
      ],
    });
  }

  async delete(base: JsonObject, propagationPolicy: Propagation): Promise<void> {
    // With a body, the server ignores dryRun in the URL:
    // https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/endpoints/handlers/delete.go
    const body = { preconditions: preconditionsOf(base), propagationPolicy, ...(this.dryRun && { dryRun: ['All'] }) };
    const request = { method: 'DELETE', path: this.#path(), body } as const;
    await this.#guarded(base, request).catch((error: unknown) => {
      // A delete that itself takes away the last finalizer passes our resourceVersion, and then fails the server's
      // second check against an empty one, every time. The uid alone gets through.
      if (!hasStatus(error, 409) || !error.message.includes('ResourceVersion in precondition: ,')) throw error;
      return this.#guarded(base, { ...request, body: { ...body, preconditions: { uid: body.preconditions.uid } } });
    });
  }

  create(object: JsonObject): Promise<JsonObject> {
    const { version } = splitApiVersion(apiVersionOf(object));
    return this.#send({
      method: 'POST',
      path: resourcePath({ ...this.plan.endpoint, version }, this.plan.object.namespace),
      body: object,
    });
  }

  #path(subresource?: string): string {
    return resourcePath(this.plan.endpoint, this.plan.object.namespace, this.plan.object.name, subresource);
  }

  #send(request: Request): Promise<JsonObject> {
    const fieldManager = request.method === 'DELETE' ? undefined : FIELD_MANAGER;
    return this.cluster.client.send({ ...request, query: { fieldManager, dryRun: this.dryRun ? 'All' : undefined } });
  }

  /** A patch that no longer applies is a 422, like an invalid one, so only a second look tells them apart. */
  async #guarded(base: JsonObject, request: Request): Promise<JsonObject> {
    try {
      return await this.#send(request);
    } catch (error) {
      if (!(error instanceof ApiError) || !hasStatus(error, 404, 409, 422)) throw error;
      const live = await this.read();
      throw live && deepEqual(preconditionsOf(live), preconditionsOf(base)) ? error : new ConflictError();
    }
  }
}
