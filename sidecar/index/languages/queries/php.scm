(namespace_definition name: (_) @module) @definition
(class_declaration name: (_) @class) @definition
(interface_declaration name: (_) @interface) @definition
(trait_declaration name: (_) @trait) @definition
(enum_declaration name: (_) @enum) @definition
(enum_case name: (_) @constant) @definition
(function_definition name: (_) @function) @definition
(method_declaration name: (_) @method) @definition
(const_declaration (const_element . (name) @constant)) @definition
(property_declaration (property_element name: (variable_name (name) @field))) @definition
(property_promotion_parameter name: (variable_name (name) @member)) @definition
(function_call_expression
  function: (name) @_define
  arguments: (arguments . (argument [(string (string_content) @constant) (encapsed_string . (string_content) @constant .)]))
  (#eq? @_define "define")) @definition

[(string_content) (nowdoc_string) (text)] @text
; The method in `[Cart::class, 'add']`.
(array_creation_expression
  . (array_element_initializer . [(class_constant_access_expression) (variable_name)] .)
  . (array_element_initializer . (_ . (string_content) @named .) .) .)
(comment) @comment
(attribute_list) @decorator
