[(class_declaration name: (_) @class) (object_declaration name: (_) @class) (companion_object name: (_) @class)] @definition
(class_declaration "interface" name: (_) @interface)
(class_declaration (modifiers (class_modifier "enum")) name: (_) @enum)
(enum_entry (identifier) @constant) @definition
(type_alias type: (_) @type) @definition
(function_declaration name: (_) @function) @definition
(function_declaration [(user_type (identifier) @owner) (nullable_type (user_type (identifier) @owner))] name: (_))
(secondary_constructor "constructor" @method) @definition
(class_parameter ["val" "var"] (identifier) @property) @definition
(class_body (property_declaration (variable_declaration . (identifier) @property)) @definition)
(enum_class_body (property_declaration (variable_declaration . (identifier) @property)) @definition)
(source_file (property_declaration (variable_declaration . (identifier) @variable)) @definition)

((infix_expression (identifier) @_class . (identifier) @class .) @definition (#eq? @_class "class"))
(ERROR "fun" . (identifier) @function @definition)
(ERROR "class" . (identifier) @class @definition)

[(string_content) (character_literal)] @text
; The `$name` of a template.
(string_literal (string_content) @_dollar . (string_content) @named (#eq? @_dollar "$"))
[(line_comment) (block_comment)] @comment
(annotation) @decorator
