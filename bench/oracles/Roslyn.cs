// Answers as `tools.Compiler` asks, for the C# files that are its arguments. They make one assembly, with the SDK's
// implicit usings and the symbols in DEFINES, against the libraries of the running .NET.
using System;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

var symbols = (Environment.GetEnvironmentVariable("DEFINES") ?? "").Split(';', StringSplitOptions.RemoveEmptyEntries);
var syntax = new CSharpParseOptions(LanguageVersion.Preview, preprocessorSymbols: symbols);
string[] usings = ["", ".IO", ".Linq", ".Collections.Generic", ".Threading", ".Threading.Tasks", ".Net.Http"];
var prelude = CSharpSyntaxTree.ParseText(string.Concat(usings.Select(name => $"global using System{name};")), syntax);
var libraries = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(Path.PathSeparator)
    .Select(path => MetadataReference.CreateFromFile(path)).ToList();
var options = new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, allowUnsafe: true);

while (Console.ReadLine()?.Split('\t') is [var question, .. var paths])
{
    var trees = args.Select(path => CSharpSyntaxTree.ParseText(File.ReadAllText(path), syntax, path)).ToList();
    var compilation = CSharpCompilation.Create("oracle", [prelude, .. trees], libraries, options);
    foreach (var tree in trees)
    {
        if (question == "names") Names(compilation.GetSemanticModel(tree));
        else if (paths.Contains(tree.FilePath)) Errors(compilation.GetSemanticModel(tree));
    }
    Console.WriteLine();
}

static void Names(SemanticModel model)
{
    foreach (var token in model.SyntaxTree.GetRoot().DescendantTokens().Where(t => t.IsKind(SyntaxKind.IdentifierToken)))
    {
        var symbol = model.GetDeclaredSymbol(token.Parent) ?? model.GetSymbolInfo(token.Parent).Symbol;
        if (symbol?.OriginalDefinition.Locations.FirstOrDefault() is { } home)
            Console.WriteLine($"{Place(token.GetLocation())}\t{(home.IsInSource ? Place(home) : "elsewhere\t0\t0")}");
    }
}

static void Errors(SemanticModel model)
{
    foreach (var error in model.GetDiagnostics().Where(one => one.Severity == DiagnosticSeverity.Error))
    {
        var span = error.Location.GetLineSpan();
        Console.WriteLine($"{span.Path}\t{span.Span.Start.Line + 1}\t{span.Span.End.Line + 1}\t{error.GetMessage()}");
    }
}

static string Place(Location location)
{
    var span = location.GetLineSpan();
    return $"{span.Path}\t{span.Span.Start.Line + 1}\t{span.Span.Start.Character}";
}
