// `import()` for bundled code, which runs as a script and has no module loader.
module.exports = (url) => import(url);
