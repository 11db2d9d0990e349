// Each folder imports only from the layers above it in this list. docs/architecture.md says why.
const LAYERS = [
  ['core'],
  ['tokens', 'config', 'store', 'sandbox', 'render'],
  ['catalog', 'skills', 'policy', 'flow', 'embeddings'],
  ['runtime'],
  ['mcp', 'hosts'],
  ['gateway'],
  ['features/handoff'],
  ['features/usage', 'features/lint'],
  ['features/audit', 'features/compare'],
  ['features/setup'],
  ['features/tune'],
  ['features/report'],
  ['api'],
  ['cli'],
];

const onlyDownward = LAYERS.flatMap((layer, depth) =>
  layer.map((folder) => ({
    name: `${folder}-imports-lower-layers-only`,
    from: { path: `^src/${folder}/` },
    to: { path: '^src/', pathNot: `^src/(${[folder, ...LAYERS.slice(0, depth).flat()].join('|')})/` },
  })),
);

const onlyIn = (folder, packages) => ({
  name: `only-${folder}-imports-this-package`,
  from: { path: '^src/', pathNot: `^src/${folder}/` },
  to: { path: `node_modules/(${packages})/` },
});

module.exports = {
  forbidden: [
    ...onlyDownward,
    {
      name: 'hosts-through-the-registry',
      from: { path: '^src/', pathNot: '^src/hosts/' },
      to: { path: '^src/hosts/[^/]+/', pathNot: '^src/hosts/(hooks|model-apis|reading|transcripts)/' },
    },
    { name: 'no-cycles', from: {}, to: { circular: true } },
    onlyIn('mcp', '@modelcontextprotocol'),
    onlyIn('store', 'libsql|postgres'),
    onlyIn('cli', 'commander|@clack'),
  ].map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
