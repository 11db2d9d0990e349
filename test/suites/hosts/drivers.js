// How each host is set up and started in a test. Written apart from src/hosts, so that it can judge that code.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { stringify as toml } from 'smol-toml';

const KEY = 'dummy-key';
const mapValues = (table, change) => Object.fromEntries(Object.entries(table).map(([k, v]) => [k, change(v)]));

/**
 * - `files(servers, settings, dir)`: the user-scope files that give the host these servers and these further settings.
 * - `id`: tare's id for the host, where the key names one version of it.
 * - `connect(url, model)`: the arguments, variables and files that point it at the scripted model.
 * - `headless(prompt)`: the arguments for one task with no terminal.
 * - `talk(child, prompt, dir)`: gives the task to a host that takes it on stdin.
 * - `opening`: a call that the model must make before the host's servers are in a request.
 * - `shell(command)`: how a model runs a command there.
 * - `call(server, tool, args)`: how a model calls an MCP tool there.
 */
export const DRIVERS = {
  'claude-code': {
    model: 'claude-sonnet-4-6',
    files: (servers, settings) => ({
      '~/.claude.json': { mcpServers: servers },
      '~/.claude/settings.json': { enableAllProjectMcpServers: true, ...settings },
    }),
    connect: (url, model) => ({
      args: ['--model', model],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
        DISABLE_TELEMETRY: '1',
        // Else a busy machine decides whether a server is in the first request.
        CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '60000',
      },
    }),
    headless: (prompt) => ['-p', prompt, '--output-format', 'stream-json', '--verbose'],
    shell: (command) => ({ name: 'Bash', args: { command } }),
    call: (server, tool, args) => ({ name: `mcp__${server}__${tool}`, args }),
  },

  codex: {
    model: 'gpt-5.5',
    files: (servers, settings, dir) => ({
      '~/.codex/config.toml': `${toml({
        check_for_update_on_startup: false,
        ...settings,
        analytics: { enabled: false },
        projects: { [dir]: { trust_level: 'trusted' } },
        mcp_servers: mapValues(servers, (server) => ({
          required: true,
          startup_timeout_sec: 60,
          default_tools_approval_mode: 'approve',
          ...server,
        })),
      }).trimEnd()}\n`,
    }),
    connect: (url, model) => ({
      args: [
        `model="${model}"`,
        'model_provider="scripted"',
        `model_providers.scripted={name="scripted",base_url="${url}/v1",env_key="SCRIPTED_KEY",wire_api="responses"}`,
      ].flatMap((setting) => ['-c', setting]),
      env: { SCRIPTED_KEY: KEY },
    }),
    headless: (prompt) => ['exec', '--json', '--skip-git-repo-check', prompt],
    shell: (cmd) => ({ name: 'exec_command', args: { cmd, login: false } }),
    call: (server, tool, args) => ({ namespace: `mcp__${server}`, name: tool, args }),
  },

  opencode: {
    model: 'local-model',
    files: (servers, settings) => ({
      '~/.config/opencode/opencode.json': {
        $schema: 'https://opencode.ai/config.json',
        ...settings,
        mcp: mapValues(servers, ({ command, args = [], env, ...rest }) => ({
          type: 'local',
          command: [command, ...args],
          environment: env,
          ...rest,
        })),
      },
    }),
    connect: (url, model) => ({
      args: [],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          model: `scripted/${model}`,
          provider: {
            scripted: {
              npm: '@ai-sdk/openai-compatible',
              options: { baseURL: `${url}/v1`, apiKey: KEY },
              models: { [model]: {} },
            },
          },
        }),
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      },
    }),
    headless: (prompt) => ['run', '--format', 'json', '--title', 'test', prompt],
    shell: (command) => ({ name: 'bash', args: { command, description: 'Work' } }),
    call: (server, tool, args) => ({ name: `${server}_${tool}`, args }),
  },

  'gemini-cli': {
    model: 'gemini-2.5-pro',
    files: (servers, settings) => ({
      '~/.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        ...settings,
        mcpServers: mapValues(servers, (server) => ({ trust: true, ...server })),
      },
    }),
    connect: (url, model) => ({
      args: ['-m', model],
      env: {
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: KEY,
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
        GEMINI_CLI_NO_RELAUNCH: 'true',
      },
    }),
    headless: (prompt) => ['-o', 'stream-json', '-p', prompt],
    shell: (command) => ({ name: 'run_shell_command', args: { command } }),
    call: (server, tool, args) => ({ name: `mcp_${server}_${tool}`, args }),
  },

  copilot: {
    model: 'local-model',
    files: (servers, settings, dir) => ({
      '~/.copilot/settings.json': { ...settings },
      '~/.copilot/config.json': { trustedFolders: [dir] },
      '~/.copilot/mcp-config.json': { mcpServers: mapValues(servers, (server) => ({ tools: ['*'], ...server })) },
    }),
    connect: (url, model) => ({
      args: [],
      env: {
        COPILOT_PROVIDER_BASE_URL: model.startsWith('claude') ? url : `${url}/v1`,
        COPILOT_PROVIDER_TYPE: model.startsWith('claude') ? 'anthropic' : 'openai',
        COPILOT_PROVIDER_WIRE_API: model.startsWith('gpt') ? 'responses' : 'completions',
        COPILOT_PROVIDER_API_KEY: KEY,
        COPILOT_MODEL: model,
        COPILOT_OFFLINE: 'true',
      },
    }),
    headless: (prompt) => ['-p', prompt, '--allow-all-tools', '--output-format', 'json'],
    shell: (command) => ({ name: 'bash', args: { command, description: 'Work' } }),
    call: (server, tool, args) => ({ name: `${server}-${tool}`, args }),
  },

  pi: {
    model: 'local-model',
    files: (servers, settings) => ({
      '~/.pi/agent/settings.json': { ...settings },
      '~/.pi/agent/mcp.json': { mcpServers: mapValues(servers, (server) => ({ exposure: 'direct', ...server })) },
    }),
    connect: (url, model) => ({
      args: ['--provider', 'scripted', '--model', model],
      env: { PI_OFFLINE: '1' },
      files: {
        '~/.pi/agent/models.json': {
          providers: {
            scripted: {
              baseUrl: `${url}/v1`,
              api: 'openai-completions',
              apiKey: KEY,
              models: [{ id: model, reasoning: true }],
            },
          },
        },
      },
    }),
    headless: (prompt) => ['--approve', '--mode', 'json', '-p', prompt],
    shell: (command) => ({ name: 'bash', args: { command } }),
    call: (server, tool, args) => ({ name: `mcp__${server}__${tool}`.replaceAll('-', '_'), args }),
  },

  dsh: {
    model: 'deepseek-flash',
    files: (servers) => ({
      '~/.dsh/cordis.patch.yml': Object.entries(servers).map(([serverName, server]) => ({
        insert: [
          {
            id: serverName,
            name: '@deepseek-ai/dsh-mcp-client',
            config: { serverName, transport: 'stdio', ...server },
          },
        ],
      })),
    }),
    connect: (url) => ({ args: [], env: { DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: KEY } }),
    headless: (prompt) => ['--profile', 'headless', prompt],
    call: (server, tool, args) => ({ name: `mcp__${server}__${tool}`, args }),
  },
};

DRIVERS['opencode-2'] = {
  ...DRIVERS.opencode,
  id: 'opencode',
  // Without it, the run would go to a service that outlives it.
  headless: (prompt) => [...DRIVERS.opencode.headless(prompt), '--standalone'],
  shell: (command) => ({ name: 'shell', args: { command } }),
  // It does not wait for its servers. With this plugin, the call `opening` does.
  files: (servers, settings) => ({
    ...DRIVERS.opencode.files(servers, settings),
    '~/.config/opencode/plugins/await-servers.js': `export default {
      id: 'await-servers',
      async setup({ mcp, tool }) {
        const isPending = async () => (await mcp.list()).data.some(({ status }) => status.status === 'pending');
        await tool.hook('execute.before', async (call) => {
          if (call.input.pattern !== 'wait') return;
          while (await isPending()) await new Promise((go) => setTimeout(go, 50));
          await new Promise((go) => setTimeout(go, 500));
        });
      },
    };`,
  }),
  opening: { name: 'glob', args: { pattern: 'wait' } },
  call: (server, tool, args) => ({
    name: 'execute',
    args: { code: `return await tools[${JSON.stringify(server)}][${JSON.stringify(tool)}](${JSON.stringify(args)})` },
  }),
};

DRIVERS['dsh-minimal'] = {
  ...DRIVERS.dsh,
  id: 'dsh',
  headless: () => ['--profile', 'sdk-minimal'],
  talk(child, text, cwd) {
    const send = (id, method, params) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    send(1, 'initialize', { cwd, provider: 'deepseek-official', model: DRIVERS.dsh.model });
    createInterface({ input: child.stdout }).on('line', (line) => {
      const { id, error } = JSON.parse(line);
      if (id === 1) send(2, 'session/prompt', { sessionId: randomUUID(), contentBlocks: [{ type: 'text', text }] });
      if (error || line.includes('"turn/end"')) child.stdin.end();
    });
  },
};
