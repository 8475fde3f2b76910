[(namespace_declaration name: (_) @module) (file_scoped_namespace_declaration name: (_) @module)] @definition
[(class_declaration name: (_) @class) (record_declaration name: (_) @class)] @definition
(struct_declaration name: (_) @struct) @definition
(interface_declaration name: (_) @interface) @definition
(enum_declaration name: (_) @enum) @definition
(enum_member_declaration name: (_) @constant) @definition
(delegate_declaration name: (_) @type) @definition
[(method_declaration name: (_) @method)
 (constructor_declaration name: (_) @method)
 (destructor_declaration name: (_) @method)
 (operator_declaration operator: _ @method)
 (conversion_operator_declaration "operator" @method)
 (local_function_statement name: (_) @function)] @definition
[(property_declaration name: (_) @property)
 (event_declaration name: (_) @property)
 (indexer_declaration "this" @property)] @definition
[(field_declaration (variable_declaration (variable_declarator name: (_) @field)))
 (event_field_declaration (variable_declaration (variable_declarator name: (_) @field)))] @definition
(field_declaration
  (modifier) @_const
  (variable_declaration (variable_declarator name: (_) @constant))
  (#eq? @_const "const"))
(record_declaration (parameter_list (parameter name: (_) @property) @definition))

(ERROR "class" . (identifier) @class @definition)

[(string_literal) (verbatim_string_literal) (raw_string_literal) (string_content) (character_literal)] @text
[(comment) (documentation_comment)] @comment
(attribute_list) @decorator
