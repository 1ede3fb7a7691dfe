import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { parsePageAddress } from '../../dist/os/web/address.js';
import { servePage } from '../../dist/os/web/page-server.js';
import { browserTest, openPage } from '../support/browser.js';

async function serve(options = {}) {
  const server = await servePage({ page: 'viewer', routes: { echo: (body) => body }, ...options });
  onTestFinished(() => server.close());
  const { host, port, search } = new URL(server.url);
  const open = (path, headers = {}, body?) =>
    new Promise((resolve, reject) => {
      const method = body === undefined ? 'GET' : 'POST';
      request({ host: '127.0.0.1', port, path, method, headers }, resolve).on('error', reject).end(body);
    });
  const ask = async (...args) => {
    const response = await open(...args);
    return [response.statusCode, await text(response)];
  };
  return { url: server.url, host, port, search, open, ask };
}

test('the page, its routes and its events need the token, a loopback Host and no foreign Origin', async () => {
  const { host, port, search, open } = await serve({ onListener: () => () => {} });
  for (const [path, body] of [['/'], ['/api/echo', '1'], ['/events']]) {
    const status = async (query, headers) => (await open(path + query, headers, body)).statusCode;
    for (const headers of [{}, { origin: `http://${host}` }, { host: 'localhost:9', origin: 'http://localhost:9' }])
      expect(await status(search, headers)).toBe(200);
    for (const query of ['', '?token=', `${search}0`, `?token=${'0'.repeat(32)}`, `?token=${'%C3%A9'.repeat(32)}`])
      expect(await status(query, {})).toBe(403);
    for (const foreign of [`example.test:${port}`, `localhost.example.test:${port}`, '127.0.0.1@example.test'])
      expect(await status(search, { host: foreign })).toBe(403);
    for (const origin of ['http://example.test', 'null', 'http://127.0.0.1:9', `https://${host}`])
      expect(await status(search, { origin })).toBe(403);
  }
});

test('a route takes and gives JSON, and a bad request is told why', async () => {
  const { search, ask } = await serve();
  expect(await ask(`/api/echo${search}`, {}, '{"id":12345678901234567890}')).toEqual([
    200,
    '{"id":12345678901234567890}',
  ]);
  expect(await ask(`/api/echo${search}`, {}, '{')).toEqual([400, 'The request is no JSON.']);
  expect(await ask(`/api/constructor${search}`, {}, '{}')).toEqual([404, 'There is nothing here.']);
});

test('a port in use is named', async () => {
  const { host } = await serve();
  await expect(serve({ listen: parsePageAddress(host) })).rejects.toThrow(
    `Cannot listen on ${host}: the port is in use.`,
  );
});

test('--listen takes only loopback', () => {
  expect(['8080', ':8080', 'localhost:1', '[::1]:0'].map(parsePageAddress)).toEqual([
    { host: '127.0.0.1', port: 8080 },
    { host: '127.0.0.1', port: 8080 },
    { host: 'localhost', port: 1 },
    { host: '[::1]', port: 0 },
  ]);
  for (const value of ['0.0.0.0:80', 'example.test:80', '127.0.0.1:65536', ''])
    expect(() => parsePageAddress(value)).toThrow('takes HOST:PORT');
});

browserTest('a page runs its own script and no other', async () => {
  const page = await openPage((await serve()).url);
  await page.getByRole('heading', { name: 'agent-taps' }).waitFor();
  const policy = await page.locator('meta[http-equiv]').getAttribute('content');
  expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+'; img-src data:;/);
});
