// The least that any tool must do: read each collection in pages, parse each page, and keep nothing.
import { once } from 'node:events';
import { Agent, get } from 'node:https';
import { gunzipSync } from 'node:zlib';

const { server, ca, token: bearer } = JSON.parse(process.env.BARE_CONNECTION);
const agent = new Agent({ keepAlive: true, ca });
const headers = { authorization: `Bearer ${bearer}`, 'accept-encoding': 'gzip' };

let objects = 0;
for (const path of process.argv.slice(2)) {
  let token = '';
  do {
    const url = `${server}${path}?${new URLSearchParams({ limit: 500, continue: token })}`;
    const [response] = await once(get(url, { agent, headers }), 'response');
    const bytes = Buffer.concat(await response.toArray());
    const zipped = response.headers['content-encoding'] === 'gzip';
    const page = JSON.parse(zipped ? gunzipSync(bytes, { chunkSize: 1 << 20 }) : bytes);
    objects += page.items.length;
    token = page.metadata.continue;
  } while (token);
}
agent.destroy();
console.log(objects);
