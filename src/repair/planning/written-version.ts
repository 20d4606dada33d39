// Which API version a job is created in again.
import { startsWith } from '../../base/json/path.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { decode } from '../../decode/decoder.ts';
import { typeOf } from '../../inventory/decoding.ts';
import { endpointsOf } from '../../sources/endpoints.ts';
import type { Subject, Workspace } from '../workspace.ts';

/**
 * A job may have been read in a newer version than it was written in. Only managedFields remember the older one, which
 * tells whose job it is, so a new job is written in that one too, unless a conversion has given it the newer one's fields.
 */
export async function inWrittenVersion(
  { cluster }: Workspace,
  { job, endpoint }: Subject,
  object: JsonObject,
): Promise<JsonObject> {
  const { version } = job.operator.profile;
  const listed = job.kind.profiles.find((profile) => profile.version === endpoint.version);
  if (!listed || version === endpoint.version) return object;
  const unknownToListed = decode(object, listed.decoding.type).unknown;
  const isConverted = decode(object, typeOf(job)).unknown.some(
    ({ path }) => !unknownToListed.some((other) => startsWith(path, other.path)),
  );
  const isServed = (await endpointsOf(cluster, job.kind)).some((served) => served.version === version);
  return isServed && !isConverted ? { ...object, apiVersion: `${endpoint.group}/${version}` } : object;
}
