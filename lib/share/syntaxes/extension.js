// Starts `tungsten lsp` for VS Code.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = (context) => {
  const command = workspace.getConfiguration("scheelite").get("command");
  const fileEvents = workspace.createFileSystemWatcher("**/{*.w,*.paint,*.yeti,test.rc,Makefile}");
  context.subscriptions.push(fileEvents);
  const documentSelector = ["tungsten", "paint", "yeti"].flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ language, scheme })));
  client = new LanguageClient("scheelite", "Scheelite", { command, args: ["lsp"] },
    { documentSelector, synchronize: { fileEvents } });
  return client.start();
};

exports.deactivate = () => client?.stop();
