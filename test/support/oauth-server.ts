import { randomUUID } from 'node:crypto';
import { InvalidGrantError, InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import {
  createOAuthMetadata,
  mcpAuthMetadataRouter,
  mcpAuthRouter,
} from '@modelcontextprotocol/sdk/server/auth/router.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { serve } from './http.js';
import { classicServer } from './http-servers.js';

/**
 * An MCP server and its authorization server, on two ports, with the SDK's own routes and checks. A refresh token is good
 * for one use. The tool `fail` needs the scope `write`.
 */
export async function serveProtected({ registered } = {}) {
  const clients = new Map(registered ? [[registered.client_id, registered]] : []);
  const [codes, access, refresh] = [new Map(), new Map(), new Map()];
  const seen = { signIns: [], refreshes: 0, issued: [], calls: [], headersAtIssuer: [] };
  const user = { refuses: false, beforeConsent: async () => {} };
  const issue = (clientId, scopes) => {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    access.set(access_token, { clientId, scopes, expiresAt: Date.now() / 1000 + 3600 });
    refresh.set(refresh_token, scopes);
    seen.issued.push(access_token, refresh_token);
    return { access_token, refresh_token, token_type: 'bearer', scope: scopes.join(' ') };
  };
  const provider = {
    clientsStore: {
      getClient: (id) => clients.get(id),
      registerClient: registered ? undefined : (client) => clients.set(client.client_id, client).get(client.client_id),
    },
    async authorize(_client, params, reply) {
      seen.signIns.push(params);
      await user.beforeConsent();
      const code = randomUUID();
      codes.set(code, params);
      const query = new URLSearchParams({
        state: params.state,
        ...(user.refuses ? { error: 'access_denied' } : { code }),
      });
      reply.redirect(`${params.redirectUri}?${query}`);
    },
    challengeForAuthorizationCode: (_client, code) => codes.get(code).codeChallenge,
    exchangeAuthorizationCode: (client, code) => issue(client.client_id, codes.get(code).scopes),
    exchangeRefreshToken(client, token) {
      const scopes = refresh.get(token);
      seen.refreshes++;
      if (!refresh.delete(token)) throw new InvalidGrantError('used up');
      return issue(client.client_id, scopes);
    },
    verifyAccessToken(token) {
      if (!access.has(token)) throw new InvalidTokenError(`${token} has expired`);
      return { token, ...access.get(token) };
    },
  };

  const [issuer, resource] = [express(), express()];
  const [issuerUrl, url] = [new URL(await serve(issuer)), new URL('/mcp', await serve(resource))];
  issuer.use((request, _reply, next) => next(void seen.headersAtIssuer.push(...Object.keys(request.headers))));
  issuer.use(mcpAuthRouter({ provider, issuerUrl }));
  const oauthMetadata = createOAuthMetadata({ provider, issuerUrl });
  resource.use(mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl: url, scopesSupported: ['read'] }));
  resource.use(express.json(), (request, reply, next) => {
    const requiredScopes = request.body?.params?.name === 'fail' ? ['write'] : [];
    const resourceMetadataUrl = `${url.origin}/.well-known/oauth-protected-resource/mcp`;
    return requireBearerAuth({ verifier: provider, requiredScopes, resourceMetadataUrl })(request, reply, next);
  });
  resource.all('/mcp', async (request, reply) => {
    if (request.method !== 'POST') return reply.sendStatus(405);
    if (request.body.method === 'tools/call') seen.calls.push(request.body.params.name);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await classicServer().connect(transport);
    await transport.handleRequest(request, reply, request.body);
  });
  return { url: url.href, seen, user, expireAccess: () => access.clear(), revokeRefresh: () => refresh.clear() };
}
