; What JavaScript and TypeScript share.

(class_declaration name: (_) @class) @definition
[(function_declaration name: (_) @function) (generator_function_declaration name: (_) @function)] @definition
(method_definition name: [(property_identifier) (private_property_identifier) (string)] @method) @definition
(method_definition ["get" "set"] name: [(property_identifier) (private_property_identifier)] @property)
(variable_declarator name: (identifier) @class value: (class)) @definition
(variable_declarator
  name: (identifier) @function
  value: [(arrow_function) (function_expression) (generator_function)]) @definition
(pair key: [(property_identifier) (string)] @method value: [(arrow_function) (function_expression)]) @definition
(arguments (function_expression name: (_) @function) @definition)
(return_statement (function_expression name: (_) @function) @definition)

(program (lexical_declaration "const" (variable_declarator name: (identifier) @constant)))
(program [
  (lexical_declaration (variable_declarator name: (identifier) @variable value: (_)? @_value) @definition)
  (variable_declaration (variable_declarator name: (identifier) @variable value: (_)? @_value) @definition)]
  (#not-match? @_value "^require\\("))
(export_statement (lexical_declaration "const" (variable_declarator name: (identifier) @constant)))
(export_statement (_ (variable_declarator name: (identifier) @variable) @definition))
(export_statement (_ (variable_declarator name: (object_pattern [
  (shorthand_property_identifier_pattern) @variable
  (pair_pattern value: (identifier) @variable)])) @definition))

; a.b = function, A.prototype.b = function and module.exports = function b
(assignment_expression
  left: (member_expression property: (_) @function)
  right: [(arrow_function) (function_expression) (generator_function)]
  (#not-eq? @function "exports")) @definition
(assignment_expression
  left: (member_expression object: [(identifier) @owner (member_expression object: (identifier) @owner)])
  right: [(arrow_function) (function_expression) (generator_function)]
  (#not-match? @owner "^(module|exports)$"))
(assignment_expression
  left: (member_expression property: (_) @_exports)
  right: [(function_expression name: (_) @function) (class name: (_) @class)]
  (#eq? @_exports "exports")) @definition
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @variable)
  (#any-of? @_exports "exports" "module.exports")) @definition

(ERROR "function" . (identifier) @function @definition)

[(string_fragment) (regex) "${"] @text
(comment) @comment
(decorator) @decorator
