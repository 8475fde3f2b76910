; C, and what C++ shares with it. A name lies under one declarator for each * or & of its type.

(function_definition declarator: [
  (parenthesized_declarator (identifier) @function) ; TEST(name) { ... }
  (function_declarator declarator: (identifier) @function)
  (_ (function_declarator declarator: (identifier) @function))
  (_ (_ (function_declarator declarator: (identifier) @function)))]) @definition
(declaration declarator: [
  (function_declarator declarator: (identifier) @declaration)
  (_ (function_declarator declarator: (identifier) @declaration))
  (_ (_ (function_declarator declarator: (identifier) @declaration)))]) @definition
(declaration declarator: [
  (identifier) @variable
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator (identifier) @variable)))
  (_ declarator: (identifier) @variable)
  (_ declarator: (_ declarator: (identifier) @variable))
  (_ declarator: (_ declarator: (_ declarator: (identifier) @variable)))]) @definition
(field_declaration declarator: [
  (field_identifier) @field
  (_ (field_identifier) @field)
  (_ (_ (field_identifier) @field))
  (_ (_ (_ (field_identifier) @field)))]) @definition
(type_definition declarator: [
  (type_identifier) @type
  (_ (type_identifier) @type)
  (function_declarator declarator: (_ (_ (type_identifier) @type)))
  (pointer_declarator (function_declarator declarator: (_ (_ (type_identifier) @type))))]) @definition
[(struct_specifier name: (_) @struct body: (_)) (union_specifier name: (_) @struct body: (_))] @definition
(enum_specifier name: (_) @enum body: (_)) @definition
(enumerator name: (_) @constant) @definition
[(preproc_def name: (_) @macro) (preproc_function_def name: (_) @macro)] @definition

[(string_literal) (char_literal) (system_lib_string)] @text
(comment) @comment
